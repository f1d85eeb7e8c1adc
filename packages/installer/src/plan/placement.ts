import {
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  MANAGED,
  ownerLabels,
  ownerReferenceTo,
  type KubeObject,
  type Manifest,
  type ObjectName,
} from '@olm-ts/api';
import { installedAlongsideKey } from '@olm-ts/naming';
import { operatorNamesOf } from '../csv/component-labels.ts';
import { isKind } from './bundle-objects.ts';

const CSV = kinds.ClusterServiceVersion.kind;
const SHARED = 'Shared';
/** Tells a plan's ServiceAccount from a person's after a restore from backup, which drops owners. */
export const MADE_BY_PLAN = 'olm.made-by-plan';

export interface Destination {
  readonly namespace: string;
  readonly namespaced: boolean;
  /** The CSV that the object comes with. Before it is created, it has no UID. */
  readonly owner: KubeObject | undefined;
}

/** An object of a plan as it is written: in the plan's namespace, and tied to its CSV. */
export function placeObject(
  object: Manifest,
  { namespace, namespaced, owner }: Destination,
): Manifest {
  const { name, labels, annotations } = object.metadata;
  const uid = namespaced ? owner?.metadata.uid : undefined;
  // A manifest may name its owner already, in which case only the UID is missing.
  const declared = object.metadata.ownerReferences?.find(
    (each) => each.kind === CSV && each.name === owner?.metadata.name,
  );
  const metadata = {
    name,
    annotations: isKind(object, kinds.ServiceAccount)
      ? { ...annotations, [MADE_BY_PLAN]: 'true' }
      : annotations,
    labels: { ...labels, ...MANAGED, ...(owner && !namespaced && ownerLabels(owner)) },
    ...(namespaced && { namespace }),
    ...(owner && uid && { ownerReferences: [{ ...(declared ?? ownerReferenceTo(owner)), uid }] }),
  };
  return { ...object, metadata };
}

const hasCsvOwner = ({ metadata }: KubeObject) =>
  metadata.ownerReferences?.some(({ kind }) => kind === CSV) ?? false;

/** Whether some OLM made an object, so that a plan may overwrite it. */
export function isMadeByOlm(live: KubeObject): boolean {
  const { labels = {} } = live.metadata;
  return (
    labels[LABELS.managed] === 'true' || labels[LABELS.owner] !== undefined || hasCsvOwner(live)
  );
}

/** An object without the marks of OLM, to compare with one that somebody else made. */
export function contentOf(object: Manifest): Manifest {
  return { ...object, metadata: { name: object.metadata.name } };
}

/** Each install owns its own fields, so two that ship one object keep each other's. */
export function fieldManagerOf({ metadata }: KubeObject): string {
  return ['plan', ...operatorNamesOf(metadata).slice(-1)].join('-');
}

/**
 * What to ask for when `desired` exists already, so that no other operator loses the object when this
 * one is removed. `isAnotherOperator` tells a CSV that stays from one that is gone or being replaced.
 */
export function mergeWithLive(
  desired: Manifest,
  live: Manifest,
  isAnotherOperator: (csv: ObjectName) => boolean,
): Manifest {
  const { metadata } = desired;
  if (metadata.namespace === undefined) {
    const owner = labelledOwner(live.metadata, CSV);
    const shared = owner
      ? isAnotherOperator(owner)
      : live.metadata.labels?.[LABELS.ownerKind] === SHARED;
    // Labels can name only one owner, whose removal would take the object from the other.
    const labels = { ...metadata.labels, ...(shared && { [LABELS.ownerKind]: SHARED }) };
    const claims = (shared ? [owner, labelledOwner(metadata, CSV)] : [])
      .filter((csv) => csv !== undefined)
      .map((csv) => [installedAlongsideKey(csv), keyOf(csv)] as const);
    const annotations = { ...metadata.annotations, ...Object.fromEntries(claims) };
    return { ...desired, metadata: { ...metadata, labels, annotations } };
  }
  const ours = metadata.ownerReferences ?? [];
  const theirs = (live.metadata.ownerReferences ?? []).filter(({ kind, uid }) =>
    ours.length > 0 ? !ours.some((owner) => owner.uid === uid) : kind !== CSV,
  );
  // People create an account first, to give it pull secrets or a role, and it outlives the CSV.
  const isPersonal =
    isKind(live, kinds.ServiceAccount) &&
    !hasCsvOwner(live) &&
    !live.metadata.annotations?.[MADE_BY_PLAN];
  if (!isPersonal)
    return { ...desired, metadata: { ...metadata, ownerReferences: [...theirs, ...ours] } };
  const { [MADE_BY_PLAN]: _, ...annotations } = metadata.annotations ?? {};
  return { ...desired, metadata: { ...metadata, annotations, ownerReferences: theirs } };
}
