import { isDeepStrictEqual } from 'node:util';
import {
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type KubeObject,
} from '@olm-ts/api';
import {
  crdChanges,
  identityOf,
  isKind,
  isMadeFromCsv,
  newCrdChanges,
  otherCrdChanges,
  safeguards,
  upgradeChanges,
  widerPowers,
  type FieldChange,
  type ObjectChange,
  type Power,
  type UpgradeChanges,
} from '@olm-ts/installer';
import { crdStateOf } from '@olm-ts/installer/crd';
import { isForbidden, type KubeClient } from '@olm-ts/kube';
import { checkCrd } from '../check.ts';
import type { Access } from '../objects.ts';
import { readSides, type Upgrade } from './sides.ts';
import { readSurroundings, type Group } from './surroundings.ts';

/** How an upgrade changes one CRD. */
export interface CrdChange {
  readonly name: string;
  readonly changes: readonly string[];
  /** False if OLM would refuse it, for the sake of the custom resources that exist, or if unchecked. */
  readonly safe: boolean;
  /** Set if the user may not read the CRD or its custom resources. */
  readonly unchecked?: true;
  readonly problems: readonly string[];
}

/** How an upgrade changes one object. */
export interface ChangedObject extends Omit<ObjectChange, 'change'> {
  /** `unknown` if the object is shipped, but the user may not read what the cluster has. */
  readonly change: ObjectChange['change'] | 'unknown';
}

/** All that an upgrade changes for one operator. */
export interface OperatorChange extends Omit<UpgradeChanges, 'objects'> {
  /** Undefined for an operator that is not installed yet. */
  readonly from: string | undefined;
  readonly to: string;
  readonly crds: readonly CrdChange[];
  readonly objects: readonly ChangedObject[];
  /** What could not be read, and what that means for the rest. */
  readonly unknown: readonly string[];
}

/** What the API server or OLM adds to a stored CSV or CRD. Its absence from a bundle is no change. */
const FILLED_IN: readonly (readonly [path: RegExp, value?: unknown])[] = [
  [/\.protocol$/, 'TCP'],
  [/\.containerPort$/, 443],
  [/(Ref|\])\.name$/, ''],
  [/\.grpc\.service$/, ''],
  [/^spec\.cleanup$/, { enabled: false }],
  [/^spec\.conversion$/, { strategy: 'None' }],
  [/^spec\.names\.(listKind|singular)$/],
  [
    /^spec\.(apiservicedefinitions|customresourcedefinitions|provider)$|\.(resources|strategy|metadata)$/,
    {},
  ],
];

const STORED_AS_SHIPPED = [kinds.ClusterServiceVersion.kind, kinds.CustomResourceDefinition.kind];

function withoutDefaults(change: ObjectChange): ObjectChange[] {
  if (!STORED_AS_SHIPPED.includes(change.kind) || change.change !== 'changed') return [change];
  const isDefault = ({ path, before, after }: FieldChange) =>
    after == null &&
    (before == null ||
      FILLED_IN.some(
        ([pattern, value = before]) => pattern.test(path) && isDeepStrictEqual(value, before),
      ));
  const fields = change.fields.filter((field) => !isDefault(field));
  return fields.length > 0 ? [{ ...change, fields }] : [];
}

/** Where an upgrade happens. */
export interface CompareOptions {
  /** The OperatorGroups of its namespace. Without exactly one, rules count as cluster-wide. */
  readonly groups?: readonly Group[];
  /** For upstream OLM, which neither keeps dropped fields nor migrates storage. */
  readonly crdsAsShipped?: boolean;
}

/**
 * What an upgrade would change on a cluster. It only reads. `crdEdits` is what the new version itself
 * changes in CRDs, without wording and without what OLM does about it. `widerPowers` are the gained
 * powers that reach something new.
 */
export async function compareUpgrade(
  access: Access,
  candidate: Upgrade,
  { groups = [], crdsAsShipped = false }: CompareOptions = {},
): Promise<
  OperatorChange & { readonly crdEdits: readonly string[]; readonly widerPowers: readonly Power[] }
> {
  const { namespace, installed, csv } = candidate;
  const placed = { ...csv, metadata: { ...csv.metadata, namespace } };
  const isGenerated = isMadeFromCsv(placed);
  const manifests = candidate.manifests.filter((object) => !isGenerated(object));
  const [sides, { around, unknown }] = await Promise.all([
    readSides(access, { ...candidate, manifests }),
    readSurroundings(access, namespace, groups),
  ]);

  const crds: CrdChange[] = [];
  const crdEdits: string[] = [];
  const after: KubeObject[] = [];
  const options = { namespace, crdsAsShipped, signal: access.signal };
  for (const object of sides.after) {
    if (!isKind(object, kinds.CustomResourceDefinition)) {
      after.push(object);
      continue;
    }
    const old = sides.before.find((each): each is Crd => identityOf(each) === identityOf(object));
    const compared = await compareCrd(access.client, old, object, csv, options);
    const { change, written = object, stays } = compared;
    crds.push(change);
    if (!stays && object.apiVersion === kinds.CustomResourceDefinition.apiVersion)
      crdEdits.push(...newCrdChanges(old, object).map((each) => `${change.name} ${each}`));
    after.push(written);
  }

  const changes = upgradeChanges(
    { csv: installed, manifests: sides.before },
    { csv: placed, manifests: after },
    around,
  );
  const isUnread = ({ kind, name, change }: ObjectChange) =>
    change === 'added' && sides.unread.has(`${kind}/${name}`);
  const objects = changes.objects.flatMap(withoutDefaults);
  for (const object of objects)
    crdEdits.push(...otherCrdChanges(object).map((each) => `${object.name} ${each}`));
  return {
    from: installed?.metadata.name,
    to: csv.metadata.name,
    ...changes,
    crds: crds.filter(({ changes, problems }) => changes.length + problems.length > 0),
    crdEdits,
    widerPowers: widerPowers(changes.powers, placed),
    objects: objects.map((each) => (isUnread(each) ? { ...each, change: 'unknown' } : each)),
    unknown: [...unknown, ...sides.unknown],
  };
}

type Crd = CustomResourceDefinition;

async function compareCrd(
  client: KubeClient,
  old: Crd | undefined,
  next: Crd,
  csv: ClusterServiceVersion,
  options: { namespace: string; crdsAsShipped: boolean; signal: AbortSignal },
): Promise<{ change: CrdChange; written?: Crd | undefined; stays?: boolean }> {
  const { name } = next.metadata;
  if (next.apiVersion !== kinds.CustomResourceDefinition.apiVersion) {
    const problems = [`Kubernetes no longer serves ${next.apiVersion}.`];
    return { change: { name, changes: [], safe: false, problems } };
  }
  try {
    const { live, plan, refusals, warnings } = await checkCrd(client, next, csv, options);
    const decided = refusals.length === 0 ? plan : undefined;
    const change = {
      name,
      changes: [
        ...(plan?.staysFor ? [] : crdChanges(live, next)),
        ...(decided ? safeguards(decided) : []),
      ],
      safe: refusals.length === 0,
      problems: [...refusals.map(({ message, remedy }) => `${message}. ${remedy}`), ...warnings],
    };
    // While objects are migrated, the first write is only a step on the way.
    const isFinal = decided && !decided.migrateFirst && !crdStateOf(decided.crd).pending;
    return { change, written: isFinal ? decided.crd : undefined, stays: !!plan?.staysFor };
  } catch (error) {
    if (!isForbidden(error)) throw error;
    const problems = [
      'You may not read this CRD or all of its objects. OLM checks it before it writes anything.',
    ];
    const changes = old ? crdChanges(old, next) : [];
    return { change: { name, changes, safe: false, unchecked: true, problems } };
  }
}
