import {
  recordOf,
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  MANAGED,
  type KubeObject,
  type Manifest,
} from '@olm-ts/api';
import { installedAlongsideKey } from '@olm-ts/naming';
import { operatorNamesOf } from '../csv/component-labels.ts';
import { labelsNaming, ownedByReference, type InstallOwner, type OwnerName } from '../owner.ts';
import { isKind } from './bundle-objects.ts';

const SHARED = 'Shared';
/** Tells a plan's ServiceAccount from a person's after a restore from backup, which drops owners. */
export const MADE_BY_PLAN = 'olm.made-by-plan';

interface Destination {
  readonly namespace: string;
  readonly namespaced: boolean;
  readonly owner: InstallOwner | undefined;
}

/** A bundle's object as it is written: in the install's namespace, and tied to its owner. */
export function placeObject(
  object: Manifest,
  { namespace, namespaced, owner }: Destination,
): Manifest {
  const { name, labels, annotations } = object.metadata;
  const [reference] = (namespaced && owner && ownedByReference(owner, name).ownerReferences) || [];
  // A manifest may name its owner already, in which case only the UID is missing.
  const declared = object.metadata.ownerReferences?.find(
    (each) => each.kind === owner?.kind && each.name === owner.name,
  );
  const metadata = {
    name,
    annotations: isKind(object, kinds.ServiceAccount)
      ? { ...annotations, [MADE_BY_PLAN]: 'true' }
      : annotations,
    labels: { ...labels, ...MANAGED, ...(owner && !namespaced && labelsNaming(owner)) },
    ...(namespaced && { namespace }),
    ...(reference && { ownerReferences: [{ ...(declared ?? reference), uid: reference.uid }] }),
  };
  return { ...object, metadata };
}

const hasOwner = ({ metadata }: KubeObject, ownerKind: string) =>
  metadata.ownerReferences?.some(({ kind }) => kind === ownerKind) ?? false;

/** Whether some OLM made an object, so that an owner of that kind may overwrite it. */
export function isMadeByOlm(live: KubeObject, ownerKind: string): boolean {
  const { [LABELS.managed]: managed, [LABELS.owner]: owner } = live.metadata.labels ?? {};
  return managed === 'true' || owner !== undefined || hasOwner(live, ownerKind);
}

/** The one owner, of whatever kind, that an object's labels name. */
function soleOwnerOf({ metadata }: KubeObject): OwnerName | undefined {
  const kind = metadata.labels?.[LABELS.ownerKind] ?? SHARED;
  const owner = kind === SHARED ? undefined : labelledOwner(metadata, kind);
  return owner && { kind, ...owner };
}

/** Each install owns its own fields, so two that ship one object keep each other's. */
export function fieldManagerOf({ metadata }: KubeObject): string {
  return ['plan', ...operatorNamesOf(metadata).slice(-1)].join('-');
}

/**
 * What to ask for when `desired` exists already, so that no other operator loses the object when this
 * one is removed. `isAnotherOperator` tells an owner that stays from one that is gone or being replaced.
 */
export function mergeWithLive(
  desired: Manifest,
  live: Manifest,
  ownerKind: string,
  isAnotherOperator: (owner: OwnerName) => boolean,
): Manifest {
  const { metadata } = desired;
  if (metadata.namespace === undefined) {
    const owner = soleOwnerOf(live);
    const shared = owner
      ? isAnotherOperator(owner)
      : live.metadata.labels?.[LABELS.ownerKind] === SHARED;
    // Labels can name only one owner, whose removal would take the object from the other.
    const labels = { ...metadata.labels, ...(shared && { [LABELS.ownerKind]: SHARED }) };
    const claims = (shared ? [owner, soleOwnerOf(desired)] : [])
      .filter((each) => each !== undefined)
      .map((each) => [installedAlongsideKey(each), keyOf(each)] as const);
    const annotations = { ...metadata.annotations, ...Object.fromEntries(claims) };
    return { ...desired, metadata: { ...metadata, labels, annotations } };
  }
  const ours = metadata.ownerReferences ?? [];
  const theirs = (live.metadata.ownerReferences ?? []).filter(({ kind, uid }) =>
    ours.length > 0 ? !ours.some((owner) => owner.uid === uid) : kind !== ownerKind,
  );
  // People create an account first, to give it pull secrets or a role, and it outlives the install.
  const isPersonal =
    isKind(live, kinds.ServiceAccount) &&
    !hasOwner(live, ownerKind) &&
    !live.metadata.annotations?.[MADE_BY_PLAN];
  if (!isPersonal)
    return { ...desired, metadata: { ...metadata, ownerReferences: [...theirs, ...ours] } };
  const { [MADE_BY_PLAN]: _, ...annotations } = metadata.annotations ?? {};
  return { ...desired, metadata: { ...metadata, annotations, ownerReferences: theirs } };
}

const isAggregator = (fields: unknown) =>
  recordOf(fields).manager === 'clusterrole-aggregation-controller';

/** Whether Kubernetes fills in the rules of this ClusterRole. Its metadata is enough to tell. */
export function isAggregatedRole(object: KubeObject): boolean {
  return (
    isKind(object, kinds.ClusterRole) &&
    Boolean(recordOf(object).aggregationRule ?? object.metadata.managedFields?.some(isAggregator))
  );
}

/**
 * Whether `live` is only a trace of an aggregated ClusterRole. Kubernetes fills in such a role's
 * rules with an apply, which creates it again, bare, if it was deleted a moment before.
 */
export function isRoleTrace(live: KubeObject): boolean {
  if (!isKind(live, kinds.ClusterRole)) return false;
  const { labels, annotations, ownerReferences, managedFields } = live.metadata;
  const { aggregationRule, rules } = recordOf(live);
  if (labels || annotations || ownerReferences || aggregationRule) return false;
  return managedFields ? managedFields.every(isAggregator) : !rules;
}
