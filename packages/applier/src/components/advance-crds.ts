import { formatSelector, kinds, ownedCrdNamesOf } from '@olm-ts/api';
import { MAX_PAGE_BYTES } from '@olm-ts/controller-kit';
import { isRolledOut, type ClusterView, type Components } from '@olm-ts/installer';
import { crdOwnerOf, crdStateOf, waitsFor } from '@olm-ts/installer/crd';
import { finishCrd, resumeCrd } from '../crd/finish-crd.ts';
import type { Access } from '../objects.ts';
import type { ComponentWriter } from './write-components.ts';

const POD_POLL_MS = 500;
const QUICKEST_RETRY_MS = 500;
const SLOWEST_RETRY_MS = 30_000;

/** A Deployment counts as rolled out while its old pods, which still convert, are shutting down. */
async function hasLeavingPods({ client, signal }: Access, { workloads }: Components) {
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
 * Finishes the changes to an install's CRDs that waited for its pods. Call it again after each
 * change to one. If something is in the way, it resolves with the ms after which to try again,
 * which grow with `waitedMs`. Stored objects are migrated through `access`.
 */
export async function advanceCrds(
  access: Access,
  writer: ComponentWriter,
  { view, components, waitedMs }: { view: ClusterView; components: Components; waitedMs: number },
): Promise<number | undefined> {
  const { csv } = writer.install;
  const { namespace } = writer.install.owner;
  let isBlocked = false;
  for (const name of ownedCrdNamesOf(csv)) {
    const crd = view.get(kinds.CustomResourceDefinition, { name });
    const owner = crdOwnerOf(csv, name, namespace);
    if (owner.converter && crdStateOf(crd).withdrawn) await resumeCrd(writer, name, owner);
    else if (waitsFor(crd, owner) && isRolledOut(components)) {
      if (owner.converter && (await hasLeavingPods(access, components))) return POD_POLL_MS;
      if (!(await finishCrd(access, name, owner))) isBlocked = true;
    }
  }
  if (!isBlocked) return undefined;
  // Custom resources are not watched, so the clock has to do.
  return Math.min(Math.max(waitedMs / 4 || 0, QUICKEST_RETRY_MS), SLOWEST_RETRY_MS);
}
