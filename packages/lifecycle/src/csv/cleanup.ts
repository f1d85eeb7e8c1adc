import {
  formatSelector,
  kinds,
  ownerLabels,
  type ClusterServiceVersion,
  type ResourceType,
} from '@olm-ts/api';
import { CSV_FINALIZER, isOwnedBy, type ClusterView } from '@olm-ts/installer/internal';
import { releaseConversions } from '../crd/release-conversions.ts';
import { csvCache, type Runtime } from '../runtime/index.ts';
import { removeAsSeen } from './write-components.ts';

type Cached = Pick<ClusterView, 'get' | 'labelledFor'>;

const ROUTES: ResourceType[] = [
  kinds.ValidatingWebhookConfiguration,
  kinds.MutatingWebhookConfiguration,
  kinds.APIService,
];
const OUT_OF_REACH = [...ROUTES, kinds.ClusterRoleBinding, kinds.ClusterRole, kinds.RoleBinding];
const MAX_LABEL_LENGTH = 63;

/** Removes what garbage collection cannot, then lets the CSV go. CRDs and their objects stay. */
export async function retireCsv(runtime: Runtime, csv: ClusterServiceVersion): Promise<void> {
  const { client, signal } = runtime;
  const {
    name,
    namespace,
    uid,
    resourceVersion,
    deletionTimestamp,
    finalizers = [],
  } = csv.metadata;
  const held = finalizers.includes(CSV_FINALIZER);
  const remove = () => client.delete(kinds.ClusterServiceVersion, csv.metadata, { uid, signal });
  if (held && !deletionTimestamp) return void (await remove());
  if (!held && deletionTimestamp) return;

  const remaining = runtime
    .cache(csvCache)
    .list(namespace)
    .filter(({ metadata }) => metadata.name !== name && !metadata.deletionTimestamp);
  await releaseConversions(client, csv, remaining, signal);
  // A longer name is no legal label value, so nothing bears it and no selector may hold it.
  if (name.length <= MAX_LABEL_LENGTH) {
    await Promise.all(OUT_OF_REACH.map((type) => removeLabelled(runtime, type, csv)));
  }

  if (!held) return void (await remove());
  const metadata = { resourceVersion, finalizers: finalizers.filter((f) => f !== CSV_FINALIZER) };
  await client.patch(kinds.ClusterServiceVersion, csv.metadata, { metadata }, { signal });
}

// Asks the server, because the caches miss what an older OLM left without `olm.managed`.
async function removeLabelled(runtime: Runtime, type: ResourceType, csv: ClusterServiceVersion) {
  const found = await runtime.client.list(type, {
    namespace: type.namespaced ? 'kube-system' : undefined,
    labelSelector: formatSelector({ matchLabels: ownerLabels(csv) }),
    metadataOnly: true,
    signal: runtime.signal,
  });
  await Promise.all(found.map((object) => removeAsSeen(runtime, type, object)));
}

/** Removes the webhooks and APIServices of a CSV that went without its finalizer. */
export async function removeOrphanedRoutes(
  runtime: Runtime,
  csv: { namespace: string; name: string },
  cached: Cached,
): Promise<void> {
  const { client, signal } = runtime;
  const orphans = ROUTES.flatMap((type) =>
    cached
      .labelledFor(type, csv.namespace)
      .filter((object) => isOwnedBy(object, csv))
      .map((object) => ({ type, object })),
  );
  if (orphans.length === 0) return;
  if (await client.get(kinds.ClusterServiceVersion, csv, { metadataOnly: true, signal })) return;
  await Promise.all(orphans.map(({ type, object }) => removeAsSeen(runtime, type, object)));
}

/** Stops an operator whose APIs belong to another. */
export async function removeDeployments(
  runtime: Runtime,
  { metadata }: ClusterServiceVersion,
  cached: Cached,
): Promise<void> {
  const owned = cached
    .labelledFor(kinds.Deployment, metadata.namespace)
    .filter((deployment) => isOwnedBy(deployment, metadata));
  await Promise.all(owned.map((deployment) => removeAsSeen(runtime, kinds.Deployment, deployment)));
}
