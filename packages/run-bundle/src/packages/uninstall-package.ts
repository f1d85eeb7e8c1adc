import { ownedCrdNamesOf, type KubeObject } from '@olm-ts/api';
import { ApiError, ignoring } from '@olm-ts/kube';
import { removeGroups } from '../cleanup/cleanup.ts';
import { otherUsers } from '../cleanup/custom-resources.ts';
import type { Removed } from '../cleanup/remove-labelled.ts';
import { removeOperatorObject, removeOperators } from '../cleanup/remove-operators.ts';
import {
  runClusterTask,
  unlessHidden,
  type ClusterOptions,
  type ClusterTask,
} from '../cluster/cluster-task.ts';
import { detectOlm } from '../cluster/detect-olm.ts';
import { OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { extensionMeant, findSubscription } from '../inspect/find.ts';
import { usesRunCatalog } from '../marks.ts';
import {
  dependenciesOf,
  inRemovalOrder,
  memberOf,
  needing,
  stayingDependencies,
  type Member,
} from './dependencies.ts';
import { deleteResources, resourcesOf, type Resources } from './resources.ts';

export interface ResourceCount {
  readonly crd: string;
  readonly count: number;
}

export interface UninstallOptions extends ClusterOptions {
  /**
   * Also deletes the custom resources that the operator looks after, if this agrees to their number.
   * It is not asked if there are none.
   */
  readonly deleteResources?: ((counts: readonly ResourceCount[]) => Promise<boolean>) | undefined;
  readonly keepDependencies?: boolean | undefined;
}

export interface UninstalledPackage {
  readonly package: string;
  readonly namespace: string;
  readonly deleted: readonly Removed[];
  /** Its custom resources, and whether they were deleted. The CRDs always stay. */
  readonly resources: readonly (ResourceCount & { readonly deleted: boolean })[];
  /** With a `keptBecause`, it stays. */
  readonly dependencies: readonly { readonly package: string; readonly keptBecause?: string }[];
}

const countsOf = (resources: readonly Resources[]) =>
  resources.map(({ crd, objects }) => ({ crd, count: objects.length }));
const unlessUnreadable = ignoring((error) => error instanceof ApiError);

/** Removes an operator under any OLM, with the dependencies that nothing else needs. */
export function uninstallPackage(
  name: string,
  options: UninstallOptions,
): Promise<UninstalledPackage> {
  return runClusterTask(options, async (task, namespace) => {
    task.step(`Looking for ${name} in namespace ${namespace}`);
    const look = () => readSnapshot(task, namespace, OLM_SOURCES);
    const [olm, snapshot] = await Promise.all([detectOlm(task), look()]);
    const extension =
      memberOf(snapshot, name).csvs.length === 0 && (await extensionMeant(task, snapshot, name));
    if (extension)
      throw new RunError(
        'NOT_REMOVED',
        `${name} was installed by a ClusterExtension. Run "kubectl delete clusterextension ${extension.metadata.name}", which keeps its custom resources.`,
      );
    const { root, dependencies } = await findRemovable(snapshot, namespace, name);
    const group = [root, ...dependencies].flatMap(({ csvs }) => csvs);
    // Undefined for a tenant, who cannot know what other namespaces use.
    const users = await otherUsers(task, group).catch(unlessHidden);
    const isShared = (crd: string) => !users || users.has(crd);

    const confirm = options.deleteResources;
    const reading = resourcesOf(task, root.csvs, isShared);
    const resources = (await (confirm ? reading : reading.catch(unlessUnreadable))) ?? [];
    const doomed = confirm ? resources : [];
    const { inUse, following } = await usesOf(task, dependencies, doomed, users);
    if (options.keepDependencies)
      for (const each of dependencies) inUse.set(each, 'that was asked');
    const staying = await stayingDependencies(snapshot, root, dependencies, inUse);

    if (confirm && doomed.length > 0) {
      refuseStuckFinalizers(root, doomed, namespace);
      if (!(await confirm(countsOf(doomed))))
        throw new RunError('NOT_REMOVED', 'That was not confirmed, so nothing was deleted.');
      task.step(`Deleting the custom resources of ${root.package}, once their finalizers clear`);
      await deleteResources(task, doomed, following);
    }

    const leaving = [root, ...dependencies.filter((each) => !staying.has(each))];
    task.step(`Removing ${leaving.map((each) => each.package).join(', ')}`);
    async function remove(packages: readonly Member[]) {
      const seen = await look();
      const members = packages.map((each) => memberOf(seen, each.package));
      const subscriptions = members.flatMap((each) => each.subscriptions);
      const csvs = members.flatMap((each) => each.csvs);
      return removeOperators(task, { olm, subscriptions, csvs, plans: seen.installPlans });
    }
    const deleted: Removed[] = [];
    for (const wave of await inRemovalOrder(leaving)) deleted.push(...(await remove(wave)));
    // A plan that was still running may have made more in the meantime.
    deleted.push(...(await remove(leaving)));
    const { subscriptions, csvs, operatorGroups } = await look();
    if (subscriptions.length + csvs.length === 0)
      deleted.push(...(await removeGroups(task, operatorGroups, olm, {})));
    if (olm !== 'upstream')
      for (const each of leaving) await removeOperatorObject(task, { ...each, namespace });

    return {
      package: root.package,
      namespace,
      deleted,
      resources: countsOf(resources).map((each) => ({ ...each, deleted: doomed.length > 0 })),
      dependencies: dependencies.map((each) => ({
        package: each.package,
        keptBecause: staying.get(each),
      })),
    };
  });
}

/** An uninstall that was cut short has left CSVs with no Subscription, and can go on from those. */
async function findRemovable(snapshot: Snapshot, namespace: string, name: string) {
  const byPackage = memberOf(snapshot, name);
  const root =
    byPackage.csvs.length > 0
      ? byPackage
      : memberOf(snapshot, findSubscription(snapshot, namespace, name).spec.name);
  if (root.subscriptions.some((each) => usesRunCatalog(each, { ...root, namespace })))
    throw new RunError(
      'NOT_REMOVED',
      `${root.package} was installed from a bundle. Run "olm-run cleanup ${root.package} -n ${namespace}".`,
    );
  const dependencies = await dependenciesOf(snapshot, root);
  const leaving = new Set(dependencies.flatMap(({ csvs }) => csvs));
  const others = snapshot.csvs.filter((csv) => !leaving.has(csv));
  const dependents = await needing(root, others);
  if (dependents.length === 0) return { root, dependencies };
  throw new RunError(
    'NOT_REMOVED',
    `${root.package} is required by ${dependents.join(', ')}. Uninstall that first. Nothing was changed.`,
  );
}

/** Which dependencies others use, and which of their objects will go with the `doomed` ones. */
async function usesOf(
  task: ClusterTask,
  dependencies: readonly Member[],
  doomed: readonly Resources[],
  users: ReadonlyMap<string, string> | undefined,
) {
  const uids = new Set(doomed.flatMap(({ objects }) => objects.map((each) => each.metadata.uid)));
  const follows = ({ metadata: { ownerReferences = [] } }: KubeObject) =>
    ownerReferences.length > 0 && ownerReferences.every(({ uid }) => uids.has(uid));
  const inUse = new Map<Member, string>();
  const following: Resources[] = [];
  for (const each of dependencies) {
    const resources = await resourcesOf(task, each.csvs).catch(unlessUnreadable);
    const used = resources?.find(({ objects }) => !objects.every(follows));
    const user = each.csvs.flatMap(ownedCrdNamesOf).find((crd) => users?.has(crd));
    if (!resources) inUse.set(each, 'its custom resources cannot be listed');
    else if (used) inUse.set(each, `${used.crd} still has objects`);
    else if (user) inUse.set(each, `${users?.get(user)} uses ${user}`);
    else following.push(...resources);
  }
  return { inUse, following };
}

function refuseStuckFinalizers(root: Member, doomed: readonly Resources[], namespace: string) {
  const held = doomed.find(({ objects }) => objects.some((it) => it.metadata.finalizers?.length));
  if (!held || root.csvs.some(({ status }) => status?.phase === 'Succeeded')) return;
  throw new RunError(
    'NOT_REMOVED',
    `Objects of ${held.crd} have finalizers, and ${root.package} is not running to clear them. ` +
      `See "olm-run explain ${root.package} -n ${namespace}", or leave --delete-resources out. Nothing was changed.`,
  );
}
