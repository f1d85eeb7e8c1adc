import { kinds, type KubeObject, type NetworkPolicy, type Pod } from '@olm-ts/api';
import { resolveDigest } from '@olm-ts/oci';
import { allowedPathFor, pullOptionsFor } from '../pulling/registry-access.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { catalogPodOf } from './catalog-pod.ts';
import { catalogServerOf, withIssuedSecrets } from './catalog-server.ts';
import { isOlmsOwn, POD_SEALS_ANNOTATION, sealOf } from './evidence.ts';
import { isOwnedBySource } from './helper-pod.ts';
import { ownPullSecrets } from './own-pod.ts';
import { catalogPodsOf, isGenuinePod } from './observed-pods.ts';
import { pulledImageOf, rotateCatalogPods, servingPodOf, type PodStep } from './pod-rotation.ts';
import { signedPodFor } from './signed-pod.ts';
import { unpackPolicyOf } from './unpack-job.ts';

/** Objects that a deleted source of the same name left behind count as this one's. */
export function belongsToSource({ owner }: ContentSource) {
  return ({ metadata }: KubeObject) =>
    metadata.ownerReferences?.some(
      ({ kind, name }) => kind === owner.kind && name === owner.metadata.name,
    ) ?? false;
}

/** A namespace with its annotations, which the shared cache leaves out. */
export async function namespaceOf({ client, signal }: StoreRuntime, name: string) {
  const found = await client.get(kinds.Namespace, { name }, { metadataOnly: true, signal });
  return found?.metadata ?? { name };
}

export async function ensurePolicy(
  { client, signal, ensureObject }: StoreRuntime,
  source: ContentSource,
  policy: NetworkPolicy,
): Promise<void> {
  const live = await client.get(kinds.NetworkPolicy, policy.metadata, { signal });
  const mayAdopt = belongsToSource(source);
  await ensureObject(client, kinds.NetworkPolicy, policy, { live, mayAdopt, signal });
}

async function ensureServer(runtime: StoreRuntime, source: ContentSource): Promise<void> {
  const { client, signal } = runtime;
  const { service, account, policy } = catalogServerOf(source);
  const options = { mayAdopt: belongsToSource(source), signal };
  // The Service comes first and goes last: it marks that there is something to remove.
  await runtime.ensureObject(client, kinds.Service, service, {
    ...options,
    live: runtime.cache(runtime.serviceCache).get(service.metadata),
    carryOver: (live) => ({
      ...service,
      spec: { ...service.spec, clusterIP: live.spec?.clusterIP },
    }),
  });
  const live =
    runtime.cache(runtime.serviceAccountCache).get(account.metadata) ??
    (await client.get(kinds.ServiceAccount, account.metadata, { signal }));
  // Someone else's account of that name will do: the pod names its secrets, and gets no token.
  if (!live || options.mayAdopt(live)) {
    await runtime.ensureObject(client, kinds.ServiceAccount, account, {
      ...options,
      live,
      carryOver: (found) => withIssuedSecrets(account, found),
    });
  }
  for (const each of [policy, unpackPolicyOf(source)]) await ensurePolicy(runtime, source, each);
}

/** Resolves with the pod, if the step creates one. */
async function take({ client, signal }: StoreRuntime, step: PodStep): Promise<Pod | undefined> {
  const { metadata } = step.pod;
  if (step.action === 'create') return client.create(step.pod, { signal });
  if (step.action === 'delete')
    await client.delete(kinds.Pod, metadata, { uid: metadata.uid, signal });
  else await client.patch(kinds.Pod, metadata, { metadata: { labels: step.labels } }, { signal });
  return undefined;
}

/** Deletes the pods that only claim to be the source's, and resolves with the others. */
async function weedPods(runtime: StoreRuntime, cached: ContentSource): Promise<Pod[]> {
  const { client, signal } = runtime;
  const pods = catalogPodsOf(runtime, cached);
  const isHarmless = (source: ContentSource, pod: Pod) =>
    Boolean(pod.metadata.deletionTimestamp) || isGenuinePod(runtime, source, pod);
  if (pods.every((pod) => isHarmless(cached, pod))) return pods;
  // The cache may show a new pod before its seal.
  const owner = await client.get(runtime.ownerType, cached.owner.metadata, { signal });
  const source = { ...cached, owner: owner ?? cached.owner };
  const deletionTimestamp = new Date().toISOString();
  return Promise.all(
    pods.map(async (pod) => {
      if (isHarmless(source, pod)) return pod;
      await take(runtime, { action: 'delete', pod });
      // Its name is taken for a while yet.
      return { ...pod, metadata: { ...pod.metadata, deletionTimestamp } };
    }),
  );
}

/** Records on the owner, which the pods' neighbours cannot write, that they are ours. */
async function sealPods(runtime: StoreRuntime, source: ContentSource, pods: readonly Pod[]) {
  const { client, settings, signal } = runtime;
  if (isOlmsOwn(source, settings)) return source.owner;
  const seals = pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(sealOf);
  const metadata = { annotations: { [POD_SEALS_ANNOTATION]: seals.join(',') } };
  return client.patch(runtime.ownerType, source.owner.metadata, { metadata }, { signal });
}

/** Whether a HEAD request, where one is allowed and works, shows that the pod's image is current. */
async function isKnownCurrent(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  pod: Pod,
) {
  try {
    if ((await allowedPathFor(runtime, source, image)).way !== 'direct') return false;
    const digest = await resolveDigest(image, pullOptionsFor(runtime, source, runtime.signal));
    return digest === pulledImageOf(pod);
  } catch {
    return false;
  }
}

interface PodsOutcome {
  /** The source's owner as it is now. */
  readonly owner: KubeObject;
  /** A pod was started to look for a newer image. */
  readonly polled: boolean;
  /** When the registry was last asked, by a pod or by a HEAD request. */
  readonly checkedAt: number;
}

/** Keeps one pod serving a catalog's image, and polls for a newer one when that is due. */
export async function runCatalogPod(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  lastCheckedAt: number,
): Promise<PodsOutcome> {
  await ensureServer(runtime, source);
  const namespace = await namespaceOf(runtime, source.namespace);
  const { helperImage } = runtime.settings;
  const helperPullSecrets = helperImage && source.directory ? await ownPullSecrets(runtime) : [];
  const podOf = (reference: string) =>
    catalogPodOf({ source, image: reference, namespace, helperImage, helperPullSecrets });

  const serving = servingPodOf(catalogPodsOf(runtime, source));
  const startedAt = Date.parse(serving?.metadata.creationTimestamp ?? '') || 0;
  const checkedAt = Math.max(lastCheckedAt, startedAt);
  const isDue = serving && Date.now() >= checkedAt + (source.pollIntervalMs ?? Infinity);
  const signed = await signedPodFor(runtime, source, { image, podOf, serving, isDue });
  const needsPod = !signed && isDue && !(await isKnownCurrent(runtime, source, image, serving));

  const pods = await weedPods(runtime, source);
  const steps = rotateCatalogPods(signed ?? podOf(image), pods, needsPod ?? false);
  let { owner } = source;
  for (const step of steps) {
    const created = await take(runtime, step);
    if (created) owner = await sealPods(runtime, source, [...pods, created]);
  }
  const polled = steps.some((step) => step.action === 'create' && step.polls);
  return { owner, polled, checkedAt: isDue || !serving ? Date.now() : checkedAt };
}

/** Removes what served a catalog that no longer needs a pod. */
export async function removeCatalogPod(
  runtime: StoreRuntime,
  source: ContentSource,
): Promise<void> {
  const { client, signal } = runtime;
  for (const pod of catalogPodsOf(runtime, source)) {
    if (!pod.metadata.deletionTimestamp) await take(runtime, { action: 'delete', pod });
  }
  const { service, account, policy } = catalogServerOf(source);
  const marker = runtime.cache(runtime.serviceCache).get(service.metadata);
  if (!marker || !isOwnedBySource(marker, source)) return;
  for (const [type, { metadata }] of [
    [kinds.NetworkPolicy, policy],
    [kinds.NetworkPolicy, unpackPolicyOf(source)],
    [kinds.ServiceAccount, account],
    [kinds.Service, service],
  ] as const) {
    const live = await client.get<KubeObject>(type, metadata, { metadataOnly: true, signal });
    if (live && isOwnedBySource(live, source)) {
      await client.delete(type, metadata, { uid: live.metadata.uid, signal });
    }
  }
}
