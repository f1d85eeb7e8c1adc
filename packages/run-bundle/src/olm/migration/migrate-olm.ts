import { kinds, type Deployment } from '@olm-ts/api';
import { installCrds, type KubeClient } from '@olm-ts/kube';
import { parseReference } from '@olm-ts/oci/reference';
import {
  apply,
  removeAndWait,
  runClusterTask,
  type ClusterTask,
} from '../../cluster/cluster-task.ts';
import { checkKubernetes } from '../../cluster/kubernetes-release.ts';
import { readSnapshot } from '../../cluster/snapshot.ts';
import { awaitRollout } from '../../cluster/watcher.ts';
import { RunError } from '../../errors.ts';
import { accessObjects } from '../access-objects.ts';
import { controllerDeployment, networkObjects } from '../controller-objects.ts';
import { locateOlm } from '../find-controllers.ts';
import { NAMES, type Installation } from '../installation.ts';
import { settingsOf, withOptions } from '../live-settings.ts';
import { olmStatus } from '../olm-status.ts';
import { carriedSettings, deploymentOf } from './carried-settings.ts';
import { checkTakeover, tryImage } from './check-takeover.ts';
import { releasePackageServer, repointPackageApi, retirePackageServer } from './package-server.ts';
import { REPORTED, reportTakeover, type MigrationOptions, type MigrationResult } from './report.ts';
import { readLiveOlm, readSavedOlm, saveOlm } from './saved-olm.ts';

/** What is left out is carried over from upstream's Deployments. */
export interface MigrateOlmOptions extends Partial<Installation>, MigrationOptions {
  readonly image: string;
}

/** Replaces upstream OLM with our controller, under running operators. Rerun it to carry on. */
export function migrateOlm(
  client: KubeClient,
  options: MigrateOlmOptions,
): Promise<MigrationResult> {
  return runClusterTask({ ...options, client }, async (task) => {
    const { signal } = task;
    task.step('Checking the cluster');
    parseReference(options.image);
    await checkKubernetes(task);
    const { namespace, ours, upstream } = await locateOlm(task, options.namespace);
    // Its Deployments go first and come back last, so while both exist the rest is upstream's too.
    const isUntouched = isWhole(upstream);
    const saved = isUntouched
      ? await readLiveOlm(task, namespace, upstream)
      : await readSavedOlm(task, namespace);
    if (!saved) throw nothingToMigrate(namespace);
    const crds = (await import('@olm-ts/api/crds')).olmCrds();
    if (isUntouched) await checkTakeover(task, saved, crds);

    const report = reportTakeover(await readSnapshot(task, undefined, REPORTED), saved);
    options.onReport?.(report);
    if (options.dryRun) return report;
    const carried = carriedSettings(namespace, saved.deployments);
    // A run that carries on keeps what has been set since.
    const current = { ...carried, ...(ours && settingsOf(ours)), image: options.image };
    const installation = withOptions(current, options);

    if (isUntouched) {
      task.step("Trying the controller's image");
      await tryImage(task, installation);
      task.step("Saving upstream's installation, for the way back");
      await saveOlm(task, saved);
    }
    task.step("Stopping upstream's controllers");
    // Deletes rather than scales: ours takes one's name, and a Deployment's selector cannot change.
    await Promise.all(
      upstream.map(({ metadata }) => removeAndWait(task, kinds.Deployment, metadata, 'Foreground')),
    );
    task.step("Upgrading OLM's API");
    await installCrds(task.client, crds, { signal });
    await retirePackageServer(task, namespace);
    await startController(task, installation);
    task.step('Moving the package API');
    await repointPackageApi(task, namespace);
    await releasePackageServer(task, namespace, { hasController: true });
    return { ...report, status: await olmStatus(client, { signal }) };
  });
}

function isWhole(upstream: readonly Deployment[]): boolean {
  const staying = upstream.filter(({ metadata }) => !metadata.deletionTimestamp);
  return Boolean(
    deploymentOf(staying, 'olm-operator') && deploymentOf(staying, 'catalog-operator'),
  );
}

function nothingToMigrate(namespace: string): RunError {
  return new RunError(
    'NOT_INSTALLED',
    `Namespace ${namespace} has neither upstream's olm-operator and catalog-operator nor a migration to carry on. ` +
      'Give the namespace of an interrupted one with -n. On a cluster without OLM, use "olm-run olm install".',
  );
}

/** Namespaces, OperatorGroups, catalogs and who may read copies all stay as the admin has them. */
async function startController(task: ClusterTask, installation: Installation): Promise<void> {
  const { namespace } = installation;
  task.step('Starting the controller');
  for (const object of [...accessObjects(namespace), ...networkObjects(namespace)])
    await apply(task, object);
  await apply(task, controllerDeployment(installation));
  await awaitRollout(task, namespace, NAMES.deployment);
}
