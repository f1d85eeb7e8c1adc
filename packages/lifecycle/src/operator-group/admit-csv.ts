import {
  ANNOTATIONS,
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type OperatorGroup,
} from '@olm-ts/api';
import { isSameJson } from '@olm-ts/controller-kit';
import { admit, listedKinds, type Admission } from '@olm-ts/tenancy';
import { csvCache, namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { originalsIn, tenancyView } from './tenancy-view.ts';

export { tenancyView };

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

/** Calls `listener` with the key of each CSV whose admission may have changed. */
export function onAdmissionChange(runtime: Runtime, listener: (csvKey: string) => void): void {
  const groups = runtime.cache(operatorGroupCache);
  // Admission reads these too. A namespace that joins or leaves shows in its group's status.
  runtime.cache(csvCache);
  runtime.cache(namespaceCache);

  groups.onChange((current, previous) => {
    if (current && previous && isSameJson(gist(current), gist(previous))) return;
    for (const group of [current, previous]) {
      if (!group) continue;
      for (const { metadata } of originalsIn(runtime, group.metadata.namespace)) {
        listener(keyOf(metadata));
      }
      for (const { metadata } of rivalsOf(runtime, group)) listener(keyOf(metadata));
    }
  });
}

function gist({ metadata, spec, status }: OperatorGroup) {
  return [metadata.uid, metadata.annotations?.[ANNOTATIONS.providedApis], spec, status];
}

function rivalsOf(runtime: Runtime, group: OperatorGroup): ClusterServiceVersion[] {
  const csvs = runtime.cache(csvCache);
  return listedKinds(group).flatMap((kind) => csvs.byIndex('providedKind', kind));
}
