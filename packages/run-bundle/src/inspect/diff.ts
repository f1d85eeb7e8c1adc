import { isDeepStrictEqual } from 'node:util';
import {
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type InstallPlan,
  type KubeObject,
} from '@olm-ts/api';
import { checkCrd } from '@olm-ts/applier';
import {
  bundleObjects,
  identityOf,
  isKind,
  isMadeFromCsv,
  upgradeChanges,
  type FieldChange,
  type ObjectChange,
  type UpgradeChanges,
} from '@olm-ts/installer';
import { crdStateOf } from '@olm-ts/installer/crd';
import { isForbidden, type KubeClient } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { runClusterTask, type ClusterOptions, type ClusterTask } from '../cluster/cluster-task.ts';
import { detectOlm } from '../cluster/detect-olm.ts';
import { csvsOfPackage, named, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { loadBundle } from '../install/load-bundle.ts';
import { crdChanges, safeguards } from './crd-changes.ts';
import { findPlan, noWaitingPlan } from './find.ts';
import { readPlanContent, readSides, type Upgrade } from './sides.ts';
import { runningCsv } from './standing.ts';
import { readSurroundings } from './surroundings.ts';

export interface DiffOptions extends ClusterOptions {
  readonly pull?: PullOptions | undefined;
}

export interface CrdChange {
  readonly name: string;
  readonly changes: readonly string[];
  /** False if OLM would refuse it, for the sake of the custom resources that exist, or if unchecked. */
  readonly safe: boolean;
  /** Set if the user may not read the CRD or its custom resources. */
  readonly unchecked?: true;
  readonly problems: readonly string[];
}

export interface ChangedObject extends Omit<ObjectChange, 'change'> {
  /** `unknown` if the object is shipped, but the user may not read what the cluster has. */
  readonly change: ObjectChange['change'] | 'unknown';
}

export interface OperatorChange extends Omit<UpgradeChanges, 'objects'> {
  /** Undefined for an operator that is not installed yet. */
  readonly from: string | undefined;
  readonly to: string;
  readonly crds: readonly CrdChange[];
  readonly objects: readonly ChangedObject[];
  /** What could not be read, and what that means for the rest. */
  readonly unknown: readonly string[];
}

export interface UpgradeDiff {
  readonly installPlan?: string;
  readonly operators: readonly OperatorChange[];
}

/** What `diffPlan` needs of a namespace. */
export const DIFF_SOURCES = ['subscriptions', 'installPlans', 'csvs', 'operatorGroups'] as const;

/**
 * What an upgrade would change. The target is an unfinished InstallPlan, or its Subscription or
 * package; or else a bundle, which is compared with the installed operator of its package.
 */
export function diffUpgrade(target: string, options: DiffOptions): Promise<UpgradeDiff> {
  return runClusterTask(options, async (task, namespace) => {
    task.step(`Reading namespace ${namespace}`);
    const snapshot = await readSnapshot(task, namespace, DIFF_SOURCES);

    const plan = findPlan(snapshot, target);
    if (plan && plan.status?.phase !== 'Complete') return diffPlan(task, plan, snapshot);
    if (plan || (await sourceKindOf(target)) === 'word')
      throw noWaitingPlan(snapshot, namespace, target);

    const bundle = await loadBundle(task, target, options.pull);
    const csvs = csvsOfPackage(snapshot, bundle.package);
    const installed =
      runningCsv(csvs, []) ?? csvs.find(({ status }) => status?.phase !== 'Replacing');
    const isAnother = installed?.metadata.name !== bundle.csv.metadata.name;
    const replaces = isAnother ? installed?.metadata.name : (installed.spec.replaces ?? '');
    const [csv, ...manifests] = bundleObjects(bundle, { namespace, replaces });
    const upgrade = { namespace, installed, csv: csv as ClusterServiceVersion, manifests };
    return { operators: [await compare(task, snapshot, upgrade)] };
  });
}

export async function diffPlan(
  task: ClusterTask,
  plan: InstallPlan,
  snapshot: Snapshot,
): Promise<UpgradeDiff> {
  const { name, namespace } = plan.metadata;
  const steps = await readPlanContent(task, plan);
  const csvs = steps.flatMap(({ object }) =>
    isKind(object, kinds.ClusterServiceVersion) ? [object] : [],
  );
  if (csvs.length === 0)
    throw new RunError(
      'REFUSED',
      `InstallPlan ${name} has no step for a CSV, so what it changes is not known. If its bundle is still being unpacked, try again.`,
    );
  const operators: OperatorChange[] = [];
  for (const csv of csvs) {
    // A step that belongs to no CSV is written all the same, so it is shown with the first.
    const ownerOf = (resolving: string) =>
      csvs.find(({ metadata }) => metadata.name === resolving) ?? csvs[0];
    const own = steps
      .filter(({ step }) => ownerOf(step.resolving) === csv)
      .map(({ object }) => object);
    const manifests = own.filter((object) => !isKind(object, kinds.ClusterServiceVersion));
    const installed = named(snapshot.csvs, namespace, csv.spec.replaces);
    operators.push(await compare(task, snapshot, { namespace, installed, csv, manifests }));
  }
  return { installPlan: name, operators };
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

async function compare(
  task: ClusterTask,
  snapshot: Snapshot,
  candidate: Omit<Upgrade, 'plans'>,
): Promise<OperatorChange> {
  const { namespace, installed, csv } = candidate;
  const placed = { ...csv, metadata: { ...csv.metadata, namespace } };
  const isGenerated = isMadeFromCsv(placed);
  const manifests = candidate.manifests.filter((object) => !isGenerated(object));
  const [sides, { around, unknown }, olm] = await Promise.all([
    readSides(task, { ...candidate, manifests, plans: snapshot.installPlans }),
    readSurroundings(task, namespace, snapshot.operatorGroups),
    detectOlm(task),
  ]);

  const crds: CrdChange[] = [];
  const after: KubeObject[] = [];
  const options = { namespace, crdsAsShipped: olm === 'upstream', signal: task.signal };
  for (const object of sides.after) {
    if (!isKind(object, kinds.CustomResourceDefinition)) {
      after.push(object);
      continue;
    }
    const old = sides.before.find((each): each is Crd => identityOf(each) === identityOf(object));
    const { change, written = object } = await compareCrd(task.client, old, object, csv, options);
    crds.push(change);
    after.push(written);
  }

  const changes = upgradeChanges(
    { csv: installed, manifests: sides.before },
    { csv: placed, manifests: after },
    around,
  );
  const isUnread = ({ kind, name, change }: ObjectChange) =>
    change === 'added' && sides.unread.has(`${kind}/${name}`);
  return {
    from: installed?.metadata.name,
    to: csv.metadata.name,
    ...changes,
    crds: crds.filter(({ changes, problems }) => changes.length + problems.length > 0),
    objects: changes.objects
      .flatMap(withoutDefaults)
      .map((each) => (isUnread(each) ? { ...each, change: 'unknown' } : each)),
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
): Promise<{ change: CrdChange; written?: Crd | undefined }> {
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
    return { change, written: isFinal ? decided.crd : undefined };
  } catch (error) {
    if (!isForbidden(error)) throw error;
    const problems = [
      'You may not read this CRD or all of its objects. OLM checks it before it writes anything.',
    ];
    const changes = old ? crdChanges(old, next) : [];
    return { change: { name, changes, safe: false, unchecked: true, problems } };
  }
}
