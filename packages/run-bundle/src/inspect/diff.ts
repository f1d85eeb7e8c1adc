import { existsSync } from 'node:fs';
import {
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type InstallPlan,
  type KubeObject,
} from '@olm-ts/api';
import { relatedImagesOf, type Bundle } from '@olm-ts/bundle';
import { isKind } from '@olm-ts/installer/internal';
import { checkCrd, readPlanObjects } from '@olm-ts/lifecycle';
import type { PullOptions } from '@olm-ts/oci';
import { unlessHidden } from '../cluster/hidden.ts';
import { detectHome } from '../cluster/home.ts';
import { csvsOfPackage } from '../cluster/packages.ts';
import { named, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import type { ClusterTask } from '../cluster/writes.ts';
import { loadBundle } from '../install/load-bundle.ts';
import { runTask } from '../task.ts';
import { crdChanges, safeguards } from './crd-changes.ts';
import { findPlan, noWaitingPlan, type InspectOptions } from './find.ts';
import { grantsBeyond, grantsOf, type Grant } from './permissions.ts';

export interface DiffOptions extends InspectOptions {
  readonly pull?: PullOptions | undefined;
}

export interface CrdChange {
  readonly name: string;
  readonly changes: readonly string[];
  /** False if OLM would refuse it, for the sake of the custom resources that exist. */
  readonly safe: boolean;
  readonly problems: readonly string[];
}

export interface OperatorChange {
  /** Undefined for an operator that is not installed yet. */
  readonly from: string | undefined;
  readonly to: string;
  readonly permissions: { readonly gained: readonly Grant[]; readonly lost: readonly Grant[] };
  readonly crds: readonly CrdChange[];
  readonly images: { readonly added: readonly string[]; readonly removed: readonly string[] };
}

export interface UpgradeDiff {
  readonly installPlan?: string;
  readonly operators: readonly OperatorChange[];
}

type Content = Pick<Bundle, 'csv'> & { readonly manifests: readonly KubeObject[] };

/**
 * What an upgrade would change. The target is an unfinished InstallPlan, or its Subscription or
 * package; or else a bundle, which is compared with the installed operator of its package.
 */
export function diffUpgrade(target: string, options: DiffOptions): Promise<UpgradeDiff> {
  return runTask(options, async (local) => {
    const { client, namespace = client.namespace } = options;
    const task = { ...local, client };
    task.step(`Reading namespace ${namespace}`);
    const snapshot = await readSnapshot(client, namespace, task.signal, [
      'subscriptions',
      'installPlans',
      'csvs',
    ]);

    const plan = findPlan(snapshot, target);
    if (plan && plan.status?.phase !== 'Complete') return diffPlan(task, plan, snapshot);
    // A bare name is not taken for an image of the default registry.
    if (plan || !(/[/:]/.test(target) || existsSync(target)))
      throw noWaitingPlan(snapshot, namespace, target);

    const bundle = await loadBundle(task, target, options.pull);
    const csvs = csvsOfPackage(snapshot, bundle.package);
    const installed = csvs.find(({ status }) => status?.phase !== 'Replacing');
    return { operators: [await compare(task, namespace, installed, bundle)] };
  });
}

async function diffPlan(
  task: ClusterTask,
  plan: InstallPlan,
  snapshot: Snapshot,
): Promise<UpgradeDiff> {
  const { name, namespace } = plan.metadata;
  const steps = await readPlanObjects(task, plan);
  const operators: OperatorChange[] = [];
  for (const { object: csv } of steps) {
    if (!isKind(csv, kinds.ClusterServiceVersion)) continue;
    const manifests = steps
      .filter(({ step, object }) => step.resolving === csv.metadata.name && object !== csv)
      .map(({ object }) => object)
      // The roles that OLM generates only repeat the CSV's permissions.
      .filter(({ metadata }) => metadata.labels?.['olm.permissions.hash'] === undefined);
    const installed = named(snapshot.csvs, namespace, csv.spec.replaces);
    operators.push(await compare(task, namespace, installed, { csv, manifests }));
  }
  return { installPlan: name, operators };
}

async function compare(
  task: ClusterTask,
  namespace: string,
  installed: ClusterServiceVersion | undefined,
  { csv, manifests }: Content,
): Promise<OperatorChange> {
  const before = grantsOf([
    ...(installed ? [installed] : []),
    ...(await liveRoles(task, namespace, manifests)),
  ]);
  const after = grantsOf([csv, ...manifests]);
  const imagesOf = (each: ClusterServiceVersion) => [
    ...new Set(relatedImagesOf({ csv: each }).map(({ image }) => image)),
  ];
  const [had, has] = [installed ? imagesOf(installed) : [], imagesOf(csv)];
  const crds: CrdChange[] = [];
  const crdsAsShipped = (await detectHome(task.client, task.signal)) === 'upstream';
  for (const object of manifests) {
    if (isKind(object, kinds.CustomResourceDefinition))
      crds.push(await compareCrd(task, object, csv, { namespace, crdsAsShipped }));
  }
  return {
    from: installed?.metadata.name,
    to: csv.metadata.name,
    permissions: { gained: grantsBeyond(after, before), lost: grantsBeyond(before, after) },
    crds: crds.filter(({ changes, problems }) => changes.length + problems.length > 0),
    images: {
      added: has.filter((image) => !had.includes(image)),
      removed: had.filter((image) => !has.includes(image)),
    },
  };
}

/** The bundle's own roles as the cluster has them now. One that cannot be read counts as new. */
async function liveRoles(
  { client, signal }: ClusterTask,
  namespace: string,
  manifests: readonly KubeObject[],
): Promise<KubeObject[]> {
  const reads = [kinds.Role, kinds.ClusterRole].flatMap((type) =>
    manifests
      .filter((object) => isKind<KubeObject>(object, type))
      .map(({ metadata: { name } }) =>
        client.get<KubeObject>(type, { name, namespace }, { signal }).catch(unlessHidden),
      ),
  );
  return (await Promise.all(reads)).filter((role) => role !== undefined);
}

async function compareCrd(
  { client, signal }: ClusterTask,
  next: CustomResourceDefinition,
  csv: ClusterServiceVersion,
  options: { namespace: string; crdsAsShipped: boolean },
): Promise<CrdChange> {
  const { name } = next.metadata;
  if (next.apiVersion !== kinds.CustomResourceDefinition.apiVersion) {
    return {
      name,
      changes: [],
      safe: false,
      problems: [`Kubernetes no longer serves ${next.apiVersion}.`],
    };
  }
  const { live, plan, refusals, warnings } = await checkCrd(client, next, csv, {
    ...options,
    signal,
  });
  return {
    name,
    changes: [
      ...(plan?.staysFor ? [] : crdChanges(live, next)),
      ...(plan && refusals.length === 0 ? safeguards(plan) : []),
    ],
    safe: refusals.length === 0,
    problems: [...refusals.map(({ message, remedy }) => `${message}. ${remedy}`), ...warnings],
  };
}
