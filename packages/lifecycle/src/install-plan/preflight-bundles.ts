import {
  checkObjects,
  csvApi,
  refusalOf,
  rehearseObjects,
  type CheckOptions,
  type Findings,
} from '@olm-ts/applier';
import type { BundleContent } from '@olm-ts/installer';
import type { KubeClient } from '@olm-ts/kube';
import { objectSetOfBundles } from '@olm-ts/v0-rules';

export interface PreflightOptions extends CheckOptions {
  readonly namespace: string;
  readonly bundles: readonly BundleContent[];
  /** Also tries every write as a dry run, with the client's rights. OLM's CRDs need not exist. */
  readonly rehearse?: boolean;
}

/** The checks that an InstallPlan makes before its first write, for bundles that have no plan yet. */
export async function preflight(client: KubeClient, options: PreflightOptions): Promise<Findings> {
  const set = objectSetOfBundles(options.bundles, options.namespace);
  const findings = await checkObjects(client, set, options);
  if (!options.rehearse || findings.refusals.length > 0) return findings;
  const access = { client, signal: options.signal };
  const writer = { ...access, installer: client, api: csvApi(access, () => true) };
  return { ...findings, refusals: (await rehearseObjects(writer, set)).map(refusalOf) };
}
