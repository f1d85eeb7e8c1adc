import {
  ANNOTATIONS,
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type OperatorGroup,
} from '@olm-ts/api';
import type { Runtime } from '@olm-ts/controller-kit';
import { admit, affectsAdmission, listedKinds, type Admission } from '@olm-ts/tenancy';
import { csvCache, namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import { originalsIn, tenancyView } from './tenancy-view.ts';

/** Passes a CSV through the gates, and records on its group the APIs that it gains or loses. */
export async function admitCsv(csv: ClusterServiceVersion, runtime: Runtime): Promise<Admission> {
  const decide = () => admit(csv, csv.metadata.namespace, tenancyView(runtime));
  const admission = decide();
  if (!admission.group || !admission.providedApis) return admission;
  await writeProvidedApis(runtime, admission.group, admission.providedApis);
  // A rival may have claimed the same API meanwhile.
  return admission.ok ? decide() : admission;
}

/** Fails with a conflict if the group has changed, so that no other claim is overwritten. */
export function writeProvidedApis(
  { client, signal }: Runtime,
  { metadata }: OperatorGroup,
  apis: readonly string[],
): Promise<OperatorGroup> {
  const annotations = { [ANNOTATIONS.providedApis]: apis.join(',') };
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations } };
  return client.patch(kinds.OperatorGroup, metadata, patch, { signal });
}

/** The watch that queues each CSV whose admission may have changed. */
export function onAdmissionChange(runtime: Runtime, enqueue: (csvKey: string) => void): void {
  const csvs = runtime.cache(csvCache);
  // Admission reads these too. A namespace that joins or leaves shows in its group's status.
  runtime.cache(namespaceCache);

  runtime.cache(operatorGroupCache).onChange((current, previous) => {
    if (!affectsAdmission(current, previous)) return;
    for (const group of [current, previous]) {
      if (!group) continue;
      const members = originalsIn(runtime, group.metadata.namespace);
      const rivals = listedKinds(group).flatMap((kind) => csvs.byIndex('providedKind', kind));
      for (const { metadata } of [...members, ...rivals]) enqueue(keyOf(metadata));
    }
  });
}
