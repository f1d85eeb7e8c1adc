import {
  checkCluster,
  locateAll,
  rehearse,
  type CheckOptions,
  type Findings,
  type Refusal,
} from '@olm-ts/applier';
import { bundleObjects, type BundleContent } from '@olm-ts/installer';
import { ApiError, isForbidden, OwnedByAnotherError, toError, type KubeClient } from '@olm-ts/kube';
import { isOptional } from '@olm-ts/v0-rules';

export interface PreflightOptions extends CheckOptions {
  readonly bundles: readonly BundleContent[];
  /** Also tries every write as a dry run, with the client's rights. OLM's CRDs need not exist. */
  readonly rehearse?: boolean;
}

function refusalOf(error: unknown): Refusal {
  if (!(error instanceof ApiError || error instanceof OwnedByAnotherError)) throw toError(error);
  return isForbidden(error)
    ? {
        reason: 'PermissionDenied',
        message: error.message,
        remedy: 'Use an account that has those rights.',
      }
    : { reason: 'ObjectRefused', message: error.message, remedy: 'Nothing was changed.' };
}

/** The checks that an InstallPlan makes before its first write, for bundles that have no plan yet. */
export async function preflight(client: KubeClient, options: PreflightOptions): Promise<Findings> {
  const { bundles, namespace, signal } = options;
  const planned = bundles.flatMap((bundle) =>
    bundleObjects(bundle, { namespace }).map((object) => ({
      object,
      resolving: bundle.csv.metadata.name,
      optional: isOptional(object, bundle.properties),
    })),
  );
  const located = await locateAll(client, planned, signal);
  const findings = await checkCluster(client, located, options);
  if (!options.rehearse || findings.refusals.length > 0) return findings;
  const writer = {
    namespace,
    client,
    installer: client,
    csvExists: () => true,
    dryRun: true,
    signal,
  };
  return { ...findings, refusals: (await rehearse(writer, located)).map(refusalOf) };
}
