import type { ClusterServiceVersion } from '@olm-ts/api';
import { compareUpgrade } from '@olm-ts/applier/upgrade';
import { bundleObjects, type BundleContent } from '@olm-ts/installer';
import { approvalReasons, describeReasons } from '@olm-ts/policy';
import { triggersFor, type NamespaceView, type PlanRequest } from '@olm-ts/v0-rules';
import type { Runtime } from '../runtime/context.ts';

/** Why the upgrade policy wants a plan approved. It is empty if the plan may go ahead. */
export async function reviewUpgrade(
  runtime: Runtime,
  request: PlanRequest,
  contents: readonly { readonly bundle: BundleContent }[],
  { namespace, csvs, plans, groups }: NamespaceView,
): Promise<string> {
  const reasons = [];
  for (const [index, selection] of request.selections.entries()) {
    const { name, replaces = '', version, entry } = selection;
    const bundle = contents[index]?.bundle;
    if (!bundle) continue;
    const installed = csvs.find(({ metadata }) => metadata.name === replaces);
    const changes = () => {
      const placement = { namespace, replaces, properties: entry.properties };
      const [csv, ...manifests] = bundleObjects(bundle, placement);
      const upgrade = { namespace, installed, csv: csv as ClusterServiceVersion, manifests, plans };
      return compareUpgrade(runtime, upgrade, { groups });
    };
    const from = installed && (installed.spec.version ?? '0.0.0');
    const upgrade = { name, from, to: version, changes };
    reasons.push(...(await approvalReasons(triggersFor(request, selection), upgrade)));
  }
  return describeReasons(reasons);
}
