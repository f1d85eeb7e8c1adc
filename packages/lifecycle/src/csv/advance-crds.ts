import { formatSelector, kinds, ownedCrdNamesOf } from '@olm-ts/api';
import { finishCrd, resumeCrd } from '@olm-ts/applier';
import { MAX_PAGE_BYTES } from '@olm-ts/controller-kit';
import { crdOwnerOf, crdStateOf, isRolledOut, waitsFor, type Components } from '@olm-ts/installer';
import type { KubeClient } from '@olm-ts/kube';
import type { CsvInstall } from '@olm-ts/v0-rules';
import { crdCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

const POD_POLL_MS = 500;
const QUICKEST_RETRY_MS = 500;
const SLOWEST_RETRY_MS = 30_000;

/** A Deployment counts as rolled out while its old pods, which still convert, are shutting down. */
async function hasLeavingPods({ client, signal }: Runtime, { workloads }: Components) {
  for (const { metadata, spec } of workloads.map(({ desired }) => desired)) {
    const pages = client.pages(kinds.Pod, {
      namespace: metadata.namespace,
      labelSelector: formatSelector(spec?.selector ?? {}),
      metadataOnly: true,
      maxPageBytes: MAX_PAGE_BYTES,
      signal,
    });
    for await (const pods of pages) {
      if (pods.some((pod) => Date.parse(pod.metadata.deletionTimestamp ?? '') > Date.now()))
        return true;
    }
  }
  return false;
}

/**
 * Does what a CSV's CRDs have left for it. Each write to a CRD brings the CSV back here. Resolves
 * with the time in ms after which to try again, if something is in the way.
 */
export async function advanceCrds(
  runtime: Runtime,
  installer: KubeClient,
  { csv, lineage }: CsvInstall,
  components: Components | undefined,
): Promise<number | undefined> {
  if (!components || lineage.descendants.length > 0) return undefined;
  let isBlocked = false;
  for (const name of ownedCrdNamesOf(csv)) {
    const crd = runtime.cache(crdCache).get({ name });
    const owner = crdOwnerOf(csv, name);
    if (owner.converter && crdStateOf(crd).withdrawn)
      await resumeCrd({ client: installer, signal: runtime.signal }, name, owner);
    else if (waitsFor(crd, owner) && isRolledOut(components)) {
      if (owner.converter && (await hasLeavingPods(runtime, components))) return POD_POLL_MS;
      if (!(await finishCrd(runtime, name, owner))) isBlocked = true;
    }
  }
  if (!isBlocked) return undefined;
  // Custom resources are not watched, so the clock has to do.
  const age = Date.now() - Date.parse(csv.status?.lastTransitionTime ?? '');
  return Math.min(Math.max(age / 4 || 0, QUICKEST_RETRY_MS), SLOWEST_RETRY_MS);
}
