import { kinds, type OperatorGroup } from '@olm-ts/api';
import { componentLabels } from '@olm-ts/installer';
import { runClusterTask, type ClusterOptions, type ClusterTask } from '../cluster/cluster-task.ts';
import { detectOlm, type OlmKind } from '../cluster/detect-olm.ts';
import { csvsOfPackage, OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { GROUP_NAME, isMadeByRun, type Install } from '../marks.ts';
import { chooseLeaving, type Leaving } from './choose.ts';
import { settleCrds, type CrdOutcome } from './custom-resources.ts';
import { removeAll, removeCatalogParts, type Removed } from './remove-labelled.ts';
import {
  removeGroupTraces,
  removeOperatorObject,
  removeOperators,
  removeSubscriptions,
  tearDownAsUser,
} from './remove-operators.ts';

export interface CleanupOptions extends ClusterOptions {
  /** Also deletes the CRDs that the package owns, and with them all their custom resources. */
  readonly deleteCrds?: boolean | undefined;
  /** Also deletes an unused OperatorGroup that operator-sdk made. One of ours always goes. */
  readonly deleteOperatorGroups?: boolean | undefined;
  /** Which OLM the cluster has. By default that is detected. */
  readonly home?: OlmKind | undefined;
}

export interface CleanupResult extends Install {
  readonly deleted: readonly Removed[];
  readonly crds: readonly CrdOutcome[];
}

/**
 * Removes what `runBundle` made for a package, and nothing else. It is safe to repeat.
 * Rejects with `NOT_REMOVED` if the operator stays, because something else installed it.
 */
export function cleanup(packageName: string, options: CleanupOptions): Promise<CleanupResult> {
  return runClusterTask(options, async (task, namespace) => {
    const install = { package: packageName, namespace };

    task.step(`Looking for ${packageName} in namespace ${namespace}`);
    const olm = options.home ?? (await detectOlm(task));
    const look = async () => {
      const snapshot = await readSnapshot(task, namespace, OLM_SOURCES);
      const leaving = await chooseLeaving(install, snapshot);
      return { ...leaving, olm, plans: snapshot.installPlans, snapshot };
    };
    const found = await look();
    for (const { metadata } of found.needed)
      task.warn(`${metadata.name} stays, with no Subscription: another operator needs it.`);

    task.step(`Removing ${packageName}`);
    const deleted = await removeSubscriptions(task, found.subscriptions);
    // The operator still runs, so it can clear the finalizers of its custom resources.
    const crds = found.foreign
      ? []
      : await settleCrds(task, install, found.csvs, options.deleteCrds ?? false);
    deleted.push(...(await removeOperators(task, found)));

    // A plan that was still running may have made more in the meantime.
    const late = await look();
    deleted.push(...(await removeOperators(task, late)));
    // A CSV that was deleted by hand, with no controller to see it, has left its objects too.
    for (const name of late.source ? late.packages : []) {
      const owner = { ...install, labels: componentLabels(name, namespace) };
      deleted.push(...(await tearDownAsUser(task, olm, owner)));
    }
    deleted.push(
      ...(await removeCatalogParts(task, install)),
      ...(await removeAll(task, kinds.CatalogSource, late.source ? [late.source] : [])),
    );
    const { subscriptions, csvs, operatorGroups } = late.snapshot;
    if (subscriptions.length === late.subscriptions.length && csvs.length === late.csvs.length) {
      deleted.push(...(await removeGroups(task, operatorGroups, olm, options)));
    }
    refuseIfStaying(install, late, late.snapshot);
    if (olm !== 'upstream' || crds.every((crd) => crd.deleted))
      await removeOperatorObject(task, install);
    return { ...install, deleted, crds };
  });
}

function refuseIfStaying(install: Install, { foreign, csvs }: Leaving, snapshot: Snapshot): void {
  const staying = csvsOfPackage(snapshot, install.package).filter((csv) => !csvs.includes(csv));
  const names = staying.map(({ metadata }) => metadata.name);
  if (!foreign && names.length === 0) return;
  const cause = foreign
    ? `Subscription ${foreign.metadata.name} installs it from ${foreign.spec.source}, not from a bundle that was run`
    : `no run of a bundle installed ${names.join(', ')}`;
  const { package: name, namespace } = install;
  throw new RunError(
    'NOT_REMOVED',
    `${name} stays in namespace ${namespace}: ${cause}. ` +
      `To remove it, run "olm-run uninstall ${name} -n ${namespace}".`,
  );
}

export async function removeGroups(
  task: ClusterTask,
  unused: readonly OperatorGroup[],
  olm: OlmKind,
  { deleteOperatorGroups }: Pick<CleanupOptions, 'deleteOperatorGroups'>,
): Promise<Removed[]> {
  const groups = unused.filter(
    (group) => isMadeByRun(group) || (deleteOperatorGroups && group.metadata.name === GROUP_NAME),
  );
  if (olm === 'none') for (const group of groups) await removeGroupTraces(task, group);
  return removeAll(task, kinds.OperatorGroup, groups);
}
