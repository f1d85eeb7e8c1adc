import {
  CSV_FINALIZER,
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  ownerLabels,
  resourceType,
  type ClusterServiceVersion,
  type KubeObject,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import { componentLabelKey } from '@olm-ts/naming';
import { extendedFrom } from '@olm-ts/tenancy';
import { recordedOwners } from '../crd/origin.ts';
import { componentLabels, operatorNamesOf } from '../csv/component-labels.ts';
import { lineageOf } from '../csv/lineage.ts';
import { CONSOLE_KINDS } from '../plan/add-ons.ts';
import { PERMISSIONS_HASH } from '../plan/generated-rbac.ts';

/** The cluster-scoped kinds that a bundle may ship, CRDs aside. Several installs can want one object. */
export const SHAREABLE_KINDS: readonly ResourceType[] = [
  kinds.ClusterRoleBinding,
  kinds.ClusterRole,
  resourceType('scheduling.k8s.io/v1', 'PriorityClass', 'Cluster', 'priorityclasses'),
  ...CONSOLE_KINDS.map((kind) => resourceType('console.openshift.io/v1', kind, 'Cluster')),
];

/** What sends the API server's calls to an operator's pods. */
const ROUTE_KINDS: readonly ResourceType[] = [
  kinds.ValidatingWebhookConfiguration,
  kinds.MutatingWebhookConfiguration,
  kinds.APIService,
];

/** Every cluster-scoped kind that an install can leave. Garbage collection reaches none of them. */
export const REMOVED_KINDS = [...ROUTE_KINDS, ...SHAREABLE_KINDS];

const CSV = kinds.ClusterServiceVersion.kind;

/** Whose objects a removal is after. */
export interface LeavingCsv {
  readonly namespace: string;
  /** The name of its CSV. */
  readonly name?: string | undefined;
  /** With its component label, the removal also finds what versions that are gone have left. */
  readonly labels?: Record<string, string> | undefined;
  /** Its CSV, unless that is gone. */
  readonly csv?: ClusterServiceVersion | undefined;
  /** The CSVs of its namespace that are about to be deleted too. */
  readonly alongWith?: readonly string[] | undefined;
}

/** What to delete, and what to hand on. */
export interface Removal<T> {
  readonly take: T[];
  /** What another install needs. New labels name its heir, and null ones end the owner's claim. */
  readonly relabel: { readonly object: T; readonly labels: Record<string, string | null> }[];
}

type Csvs = readonly ClusterServiceVersion[];
type Fate = 'take' | 'keep' | 'share' | ClusterServiceVersion;

/** A longer name is no legal label value, so nothing bears it and no selector may hold it. */
export function fitsOwnerLabel(csvName: string): boolean {
  return csvName.length <= 63;
}

/** Whether a CSV goes in this removal. */
export function isLeaving(owner: LeavingCsv, { metadata }: ClusterServiceVersion): boolean {
  const names = [owner.csv?.metadata.name, ...(owner.alongWith ?? [])];
  return metadata.namespace === owner.namespace && names.includes(metadata.name);
}

const isStaying = ({ metadata, status }: ClusterServiceVersion) =>
  !metadata.deletionTimestamp && status?.phase !== 'Deleting';
/** A CSV that is being removed needs its rights until its own turn has come. */
const isInUse = ({ metadata }: ClusterServiceVersion) =>
  !metadata.deletionTimestamp || metadata.finalizers?.includes(CSV_FINALIZER) === true;

/** The Operators that a CSV's labels name. Its tenant can write those, so only its own namespace's count. */
function operatorsOf(owner: LeavingCsv): string[] {
  return operatorNamesOf(owner).filter((name) => {
    const own = componentLabels(packageIn(name), owner.namespace);
    return operatorNamesOf({ labels: own }).includes(name);
  });
}

const packageIn = (operator: string) => operator.replace(/\.[^.]*$/, '');

function isPartOf(owner: LeavingCsv, { metadata }: KubeObject): boolean {
  const names = operatorNamesOf(metadata);
  return operatorsOf(owner).some((name) => names.includes(name));
}

const isShared = ({ metadata }: KubeObject) => metadata.labels?.[LABELS.ownerKind] === 'Shared';

/** Whether several installs have shipped an object. */
export function isSharedObject(object: KubeObject): boolean {
  return isShared(object) || (object.metadata.ownerReferences?.length ?? 0) > 1;
}

/** The owners, of any kind, that have written a Shared object. Each one that does leaves its mark. */
export function claimantsOf(object: KubeObject): Required<ObjectName>[] {
  const { [LABELS.owner]: name = '', [LABELS.ownerNamespace]: namespace } =
    object.metadata.labels ?? {};
  return [{ name, namespace }, ...recordedOwners(object)].map((each) => ({
    name: each.name,
    namespace: each.namespace ?? '',
  }));
}

function hasWritten({ metadata }: { metadata: ObjectName }, object: KubeObject): boolean {
  return claimantsOf(object).some((each) => keyOf(each) === keyOf(metadata));
}

const hasClaim = (csv: ClusterServiceVersion, object: KubeObject) =>
  isPartOf(csv.metadata, object) || hasWritten(csv, object);

/** Leaves out the owner's own install, if that has upgraded to a version that lacks a Shared object. */
function mayStillShip(object: KubeObject, { csv, namespace }: LeavingCsv, others: Csvs): Csvs {
  if (!csv || !isShared(object)) return others;
  const neighbours = others.filter(({ metadata }) => metadata.namespace === namespace);
  const { ancestors, descendants } = lineageOf(csv, neighbours);
  const running = descendants.find(({ status }) => status?.phase === 'Succeeded');
  if (!running || hasWritten(running, object)) return others;
  return others.filter((other) => !ancestors.includes(other) && !descendants.includes(other));
}

function crdsUsedBy(csvs: Csvs): Set<string> {
  const crds = csvs.filter(isStaying).flatMap(({ spec }) => {
    const { owned = [], required = [] } = spec.customresourcedefinitions ?? {};
    return [...owned, ...required];
  });
  return new Set(crds.map(({ name }) => name));
}

/** The roles that let people use a CRD go once no operator owns or requires it. */
function fateOfApiRole({ metadata }: KubeObject, usedCrds: ReadonlySet<string>): Fate {
  const [crd, another] = metadata.ownerReferences ?? [];
  const isApiRole =
    crd?.kind === kinds.CustomResourceDefinition.kind &&
    !another &&
    metadata.name.startsWith(`${crd.name}-`);
  return isApiRole && !usedCrds.has(crd.name) ? 'take' : 'keep';
}

/** OLM makes these for one CSV alone, and again for whichever version runs next. */
function isGenerated(object: KubeObject): boolean {
  return (
    ROUTE_KINDS.some(({ kind }) => kind === object.kind) ||
    object.metadata.labels?.[PERMISSIONS_HASH] !== undefined ||
    extendedFrom(object) !== undefined
  );
}

/** Upstream OLM marks nothing as Shared, and labels such an object for the install that wrote last. */
function mayBeSharedUnderUpstream(
  object: KubeObject,
  owner: LeavingCsv,
  other: KubeObject,
): boolean {
  if (object.apiVersion === kinds.Role.apiVersion || operatorNamesOf(object.metadata).length > 0)
    return false;
  const packages = operatorNamesOf(other.metadata).map(packageIn);
  return (
    other.metadata.name === owner.name ||
    operatorsOf(owner).some((name) => packages.includes(packageIn(name)))
  );
}

/** The install that needs an object whose labels name `csv`, or a CSV that is gone. */
function heirTo(
  object: KubeObject,
  owner: LeavingCsv,
  csv: ClusterServiceVersion | undefined,
  staying: Csvs,
): ClusterServiceVersion | undefined {
  const neighbours = staying.filter(({ metadata }) => metadata.namespace === owner.namespace);
  // A successor's plan has relabelled all that it ships, so what `csv` still has was dropped.
  const sharer = staying
    .filter((other) => !csv || !neighbours.includes(other))
    .find(
      (other) => isPartOf(other.metadata, object) || mayBeSharedUnderUpstream(object, owner, other),
    );
  if (sharer || !csv) return sharer;
  // An upgrade that is given up returns what it took over from the version that runs on.
  const { creationTimestamp = '' } = object.metadata;
  const wasTakenOver = creationTimestamp <= (csv.metadata.creationTimestamp ?? '');
  return wasTakenOver ? lineageOf(csv, neighbours).ancestors[0] : undefined;
}

function fateOf(
  object: KubeObject,
  owner: LeavingCsv,
  others: Csvs,
  usedCrds: ReadonlySet<string>,
): Fate {
  const { metadata } = object;
  if (isShared(object))
    return others.some((csv) => isInUse(csv) && hasClaim(csv, object)) ? 'share' : 'take';

  const named = extendedFrom(object) ?? labelledOwner(metadata, CSV);
  if (!named) return fateOfApiRole(object, usedCrds);
  const isOwn = named.name === owner.name;
  if (named.namespace !== owner.namespace || !(isOwn || isPartOf(owner, object))) return 'keep';
  if (others.some((csv) => keyOf(csv.metadata) === keyOf(named))) return 'keep';
  if (isGenerated(object)) return 'take';
  const staying = others.filter((csv) => isStaying(csv) && fitsOwnerLabel(csv.metadata.name));
  return heirTo(object, owner, isOwn ? owner.csv : undefined, staying) ?? 'take';
}

/** The component labels, as nulls, of the installs in the owner's namespace that have no CSV left. */
function lapsedClaims(
  { metadata: { labels } }: KubeObject,
  { namespace }: LeavingCsv,
  others: Csvs,
): Record<string, null> {
  const live = others.filter(isInUse).flatMap(({ metadata }) => operatorsOf(metadata));
  const lapsed = operatorsOf({ namespace, labels }).filter((name) => !live.includes(name));
  return Object.fromEntries(lapsed.map((name) => [componentLabelKey(name), null]));
}

/**
 * Decides what the removal of an install takes of the objects that were `found` outside its
 * namespace. `csvs` are all that the cluster has, and `otherOwners` the installs of other APIs.
 */
export function planRemoval<T extends KubeObject>(
  owner: LeavingCsv,
  found: readonly T[],
  csvs: Csvs,
  otherOwners: readonly ObjectName[] = [],
): Removal<T> {
  const staying = csvs.filter((csv) => !isLeaving(owner, csv));
  const usedCrds = crdsUsedBy(staying);
  const removal: Removal<T> = { take: [], relabel: [] };
  for (const object of found) {
    const others = mayStillShip(object, owner, staying);
    const isKept =
      isShared(object) && otherOwners.some((metadata) => hasWritten({ metadata }, object));
    const fate = isKept ? 'share' : fateOf(object, owner, others, usedCrds);
    if (fate === 'take') removal.take.push(object);
    if (fate === 'take' || fate === 'keep') continue;
    const heir = fate === 'share' ? {} : ownerLabels({ ...fate, kind: CSV });
    const labels = { ...lapsedClaims(object, owner, others), ...heir };
    if (Object.keys(labels).length > 0) removal.relabel.push({ object, labels });
  }
  return removal;
}
