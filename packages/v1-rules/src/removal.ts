// What goes when an extension is deleted, or when an upgrade drops an object.
import {
  keyOf,
  kinds,
  recordOf,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type KubeObject,
  type OwnerReference,
} from '@olm-ts/api';
import { belongsTo, claimantsOf, isSharedObject, type OwnerName } from '@olm-ts/installer';
import { fromLiveObjects } from '@olm-ts/resolver';
import type { NamedRecord } from './claims.ts';

/** `ownerReferences` are those that an object keeps, when the owner only lets go of it. */
type Fate = 'take' | 'keep' | { readonly ownerReferences: OwnerReference[] };

/** What becomes of an object that `owner` no longer needs. `isLive` tells the installs that stay. */
export function fateOf(
  object: KubeObject,
  owner: OwnerName,
  isLive: (other: OwnerName) => boolean,
): Fate {
  const { ownerReferences = [] } = object.metadata;
  const others = ownerReferences.filter((it) => it.kind !== owner.kind || it.name !== owner.name);
  if (others.length < ownerReferences.length)
    return others.length > 0 ? { ownerReferences: others } : 'take';
  if (!isSharedObject(object)) return belongsTo(object, owner) ? 'take' : 'keep';

  // A claim does not say which API its install came by.
  const claimants = claimantsOf(object);
  const sharers = claimants.filter((each) => keyOf(each) !== keyOf(owner));
  const isNeeded = sharers.some((each) =>
    [kinds.ClusterServiceVersion.kind, owner.kind].some((kind) =>
      isLive({ kind, name: each.name, namespace: each.namespace ?? '' }),
    ),
  );
  return sharers.length < claimants.length && !isNeeded ? 'take' : 'keep';
}

/** Whether any of these installs owns a CRD or requires its API. */
export function isCrdNeeded(
  { metadata, spec }: CustomResourceDefinition,
  csvs: readonly ClusterServiceVersion[],
  records: readonly NamedRecord[],
): boolean {
  const releases = records.flatMap(({ record }) => record?.current ?? []);
  const declared = [...csvs, ...releases.map(({ outline }) => outline)].flatMap((csv) => {
    const { owned = [], required = [] } = csv.spec.customresourcedefinitions ?? {};
    return [...owned, ...required];
  });
  const operators = csvs.flatMap(
    (csv) => fromLiveObjects({ subscriptions: [], csvs: [csv] }).installed,
  );
  const requiredApis = [...releases, ...operators]
    .flatMap(({ properties }) => properties)
    .filter(({ type }) => type === 'olm.gvk.required')
    .map(({ value }) => recordOf(value));
  return (
    declared.some(({ name }) => name === metadata.name) ||
    requiredApis.some(({ group, kind }) => group === spec.group && kind === spec.names.kind)
  );
}
