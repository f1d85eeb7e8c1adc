import { isConditionTrue, type Pod } from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { POD_HASH_LABEL, POD_IMAGE_ANNOTATION } from './catalog-pod.ts';
import { CATALOG_POD_LABEL } from './catalog-server.ts';

const UPDATE_LABEL = 'catalogsource.operators.coreos.com/update';

export type PodStep =
  | { readonly action: 'create'; readonly pod: Pod; readonly polls: boolean }
  | { readonly action: 'relabel'; readonly pod: Pod; readonly labels: Record<string, string> }
  | { readonly action: 'delete'; readonly pod: Pod };

export const isPodReady = ({ status }: Pod) => isConditionTrue(status?.conditions, 'Ready');

export const servesImage = ({ metadata }: Pod, image: string) =>
  metadata.annotations?.[POD_IMAGE_ANNOTATION] === image;

const isServing = ({ metadata }: Pod) => Boolean(metadata.labels?.[CATALOG_POD_LABEL]);
const newestFirst = (a: Pod, b: Pod) =>
  (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? '');

function statusesOf({ status }: Pod) {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** The digest, or other ID, of the catalog image as the pod's node pulled it. */
export function pulledImageOf(pod: Pod): string | undefined {
  const named = (name: string) => statusesOf(pod).find((status) => status.name === name);
  return (named('extract-content') ?? named('registry-server'))?.imageID.split('@').at(-1);
}

function isGone(pod: Pod): boolean {
  const { phase, conditions } = pod.status ?? {};
  return (
    phase === 'Failed' || phase === 'Succeeded' || isConditionTrue(conditions, 'DisruptionTarget')
  );
}

function isFailing(pod: Pod): boolean {
  return statusesOf(pod).some(({ state }) => /BackOff$/.test(state?.waiting?.reason ?? ''));
}

/** The pod that is to be read, out of those that a source owns. */
export function servingPodOf(pods: readonly Pod[]): Pod | undefined {
  return pods
    .filter((pod) => isServing(pod) && !pod.metadata.deletionTimestamp && !isGone(pod))
    .sort(newestFirst)[0];
}

function creation(desired: Pod, existing: readonly Pod[], polls: boolean): PodStep {
  const { labels = {} } = desired.metadata;
  const source = labels[CATALOG_POD_LABEL] ?? '';
  // The same view gives the same name, and a pod that is still terminating never has it.
  const taken = existing.map(({ metadata }) => metadata.name).sort();
  const owner = desired.metadata.ownerReferences?.[0]?.uid ?? '';
  const name = boundedName([source, owner, labels[POD_HASH_LABEL] ?? '', ...taken]);
  const role = polls && { [CATALOG_POD_LABEL]: '', [UPDATE_LABEL]: source };
  const metadata = { ...desired.metadata, name, labels: { ...labels, ...role } };
  return { action: 'create', pod: { ...desired, metadata }, polls };
}

/**
 * The writes that leave one pod serving a catalog. A pod is replaced when what is asked of it
 * changes, never for how it looks. When `pollIsDue`, a second pod pulls the image again, and takes
 * over once it is ready if its image is another.
 */
export function rotateCatalogPods(
  desired: Pod,
  pods: readonly Pod[],
  pollIsDue: boolean,
): PodStep[] {
  const hashOf = ({ metadata }: Pod) => metadata.labels?.[POD_HASH_LABEL];
  const alive = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const current = alive.filter((pod) => hashOf(pod) === hashOf(desired) && !isGone(pod));
  const serving = servingPodOf(current);
  const update = current.find((pod) => !isServing(pod));
  const keeping = (...kept: (Pod | undefined)[]): PodStep[] =>
    alive.filter((pod) => !kept.includes(pod)).map((pod) => ({ action: 'delete', pod }));

  const isOtherImage = (pod: Pod) => !serving || pulledImageOf(pod) !== pulledImageOf(serving);
  if (update && isPodReady(update) && isOtherImage(update)) {
    const source = desired.metadata.labels?.[CATALOG_POD_LABEL] ?? '';
    const labels = { [CATALOG_POD_LABEL]: source, [UPDATE_LABEL]: '' };
    return [{ action: 'relabel', pod: update, labels }, ...keeping(update)];
  }
  if (!serving) return [...keeping(), creation(desired, pods, false)];
  if (!update) return [...keeping(serving), ...(pollIsDue ? [creation(desired, pods, true)] : [])];
  return isPodReady(update) || isFailing(update) ? keeping(serving) : keeping(serving, update);
}
