// How a running operator passes between a CSV and a ClusterExtension, object by object.
import {
  deploymentsOf,
  kinds,
  LABELS,
  OLM_GROUP,
  type ClusterExtension,
  type ClusterServiceVersion,
  type KubeObject,
  type OwnerReference,
} from '@olm-ts/api';
import {
  isKind,
  labelsNaming,
  ownedByReference,
  WEBHOOK_NAME_LABEL,
  type InstallOwner,
} from '@olm-ts/installer';
import { diff } from '@olm-ts/semantic-diff';
import { extendedFrom, extendedRole, PROMOTED_FROM } from '@olm-ts/tenancy';
import type { Carried } from './record.ts';

/**
 * Asks for a conversion. It is on the extension in both directions, because only an administrator
 * writes those: a Subscription alone never takes an extension's operator.
 */
export const CONVERT = 'olm.convert';
/** Lets an extension take over a CSV whose Deployments were edited, which restarts them. */
export const DISCARD_EDITS = 'olm.convert-discards-edits';

/** The API that an extension asks its operator to be handed to, if any. */
export function askedConversion({ metadata }: ClusterExtension): 'v0' | 'v1' | undefined {
  const asked = metadata.annotations?.[CONVERT];
  return asked === 'to-v0' ? 'v0' : asked === 'to-v1' ? 'v1' : undefined;
}

/** What the pods of a `live` CSV have that those of the same bundle, as it is `rendered`, would not. */
export function carriedFrom(live: ClusterServiceVersion, rendered: ClusterServiceVersion): Carried {
  const [has = {}, gets = {}] = [live.metadata.annotations, rendered.metadata.annotations];
  const differing = Object.keys({ ...gets, ...has }).filter((key) => has[key] !== gets[key]);
  return { annotations: Object.fromEntries(differing.map((key) => [key, has[key] ?? null])) };
}

/** A bundle's CSV with the annotations that its pods were made with. */
export function withCarried(csv: ClusterServiceVersion, carried: Carried | undefined) {
  const merged = Object.entries({ ...csv.metadata.annotations, ...carried?.annotations });
  const kept = merged.filter((entry): entry is [string, string] => entry[1] !== null);
  return { ...csv, metadata: { ...csv.metadata, annotations: Object.fromEntries(kept) } };
}

/** The names of the Deployments whose pods a `live` CSV describes otherwise than its bundle does. */
export function editedDeployments(live: ClusterServiceVersion, shipped: ClusterServiceVersion) {
  const { apiVersion, kind } = kinds.Deployment;
  const podsOf = (csv: ClusterServiceVersion, name: string) => {
    const { template } = deploymentsOf(csv).find((each) => each.name === name)?.spec ?? {};
    return { apiVersion, kind, spec: { template } };
  };
  const names = new Set([live, shipped].flatMap(deploymentsOf).map(({ name }) => name));
  return [...names].filter((name) => {
    const [has, gets] = [podsOf(live, name), podsOf(shipped, name)];
    return diff(has, gets).length + diff(gets, has).length > 0;
  });
}

/** A change of an object's metadata, as a merge patch. */
export interface Reowning {
  readonly labels: Record<string, string | null>;
  readonly ownerReferences?: OwnerReference[] | undefined;
}

const nulls = (keys: readonly string[]) => Object.fromEntries(keys.map((key) => [key, null]));

/** The labels that an owner passed on. Another extension's stay on an object that the two share. */
function withoutLabelsOf({ metadata }: KubeObject, { labels = {} }: InstallOwner) {
  const bearsAll = Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);
  return bearsAll ? nulls(Object.keys(labels)) : {};
}

/** Whether it is one of the roles that let people use a CRD. */
export const isApiRole = (object: KubeObject, crds: readonly string[]): boolean =>
  isKind(object, kinds.ClusterRole) &&
  (object.metadata.ownerReferences ?? []).some(
    ({ kind, name }) => kind === kinds.CustomResourceDefinition.kind && crds.includes(name),
  );

/** Makes an object of `from` what it would be, had `to` written it. */
export function reowning(object: KubeObject, from: InstallOwner, to: InstallOwner): Reowning {
  const { name, namespace, labels = {}, ownerReferences } = object.metadata;
  const [reference] = ownedByReference(to, name).ownerReferences ?? [];
  const isExtended = extendedFrom(object)?.namespace === from.namespace;
  const isNamed = labels[LABELS.ownerKind] === from.kind && labels[LABELS.owner] === from.name;
  const isFrom = (each: OwnerReference) => each.kind === from.kind && each.name === from.name;
  const others = ownerReferences?.filter((each) => !isFrom(each) && each.uid !== to.uid) ?? [];
  const isReferred = ownerReferences?.some(isFrom) || (isExtended && namespace !== undefined);
  // A webhook is no component of an Operator.
  const passedOn = Object.entries(to.labels ?? {}).filter(
    ([key]) => !(WEBHOOK_NAME_LABEL in labels && key.startsWith(`${OLM_GROUP}/`)),
  );
  return {
    labels: {
      ...withoutLabelsOf(object, from),
      ...Object.fromEntries(passedOn),
      ...(isNamed && labelsNaming(to)),
      ...(isExtended && nulls([PROMOTED_FROM, LABELS.copiedFrom])),
    },
    ...(isReferred && reference && { ownerReferences: [...others, reference] }),
  };
}

/** Under v0 an API's roles have no owner but their CRD. An extension holds them until it goes. */
export function reowningApiRole(extension: InstallOwner, to: 'v0' | 'v1'): Reowning {
  const labels = labelsNaming(extension);
  return { labels: to === 'v1' ? labels : nulls(Object.keys(labels)) };
}

/** Gives an extension's grant beyond its namespace to the OperatorGroup, which can then revoke it. */
export function reowningGrant(
  object: KubeObject,
  extension: InstallOwner,
  csv: ClusterServiceVersion,
): Reowning {
  const { name, namespace = '' } = object.metadata;
  const model = extendedRole(csv, { serviceAccountName: '', rules: [] }, name, { namespace });
  const labels = { ...withoutLabelsOf(object, extension), ...model.metadata.labels };
  return { labels, ownerReferences: [] };
}

/** Whether an object has yet to be changed so. */
export function needsReowning({ metadata }: KubeObject, { labels, ownerReferences }: Reowning) {
  const uids = (references: OwnerReference[] = []) => references.map(({ uid }) => uid).join();
  return (
    Object.entries(labels).some(([key, value]) => (metadata.labels?.[key] ?? null) !== value) ||
    (ownerReferences !== undefined && uids(ownerReferences) !== uids(metadata.ownerReferences))
  );
}
