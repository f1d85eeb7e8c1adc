import { kinds, type KubeObject } from '@olm-ts/api';
import { diagnoseCsv } from '@olm-ts/diagnosis';
import type { KubeClient } from '@olm-ts/kube';
import { runClusterTask, untilGone, type ClusterTask } from '../../cluster/cluster-task.ts';
import { named, readSnapshot } from '../../cluster/snapshot.ts';
import { awaitRollout, watchNamespace } from '../../cluster/watcher.ts';
import { RunError } from '../../errors.ts';
import { accessObjects } from '../access-objects.ts';
import { networkObjects } from '../controller-objects.ts';
import { listExtensions } from '../extension-crds.ts';
import { locateOlm } from '../find-controllers.ts';
import { typeOf } from '../manifests.ts';
import { olmStatus } from '../olm-status.ts';
import { stopController } from '../removal/stop-controller.ts';
import { deploymentOf, flagOf } from './carried-settings.ts';
import { removeTrial } from './check-takeover.ts';
import {
  endWebhookExemptions,
  handBackSubscriptions,
  listCrds,
  refuseLoosePins,
  refuseStorageChanges,
} from './hand-back.ts';
import { releasePackageServer } from './package-server.ts';
import { REPORTED, reportReturn, type MigrationOptions, type MigrationResult } from './report.ts';
import { readSavedOlm, SAVED_SECRET, type SavedOlm } from './saved-olm.ts';
import { awaitCatalogs, serveCatalogs } from './serve-catalogs.ts';

/** Undoes a migration, finished or not, from what that saved. Rerun it to carry on. */
export function migrateBack(
  client: KubeClient,
  options: MigrationOptions & { readonly namespace?: string | undefined } = {},
): Promise<MigrationResult> {
  return runClusterTask({ ...options, client }, async (task) => {
    const { signal } = task;
    task.step('Checking the cluster');
    const { namespace } = await locateOlm(task, options.namespace);
    const saved = await readSavedOlm(task, namespace);
    if (!saved) throw nothingSaved(namespace);
    const read = () => readSnapshot(task, undefined, REPORTED);
    const seen = await read();
    refuseLoosePins(seen);
    await refuseExtensions(task);
    const crds = await listCrds(task);
    refuseStorageChanges(crds);
    const report = reportReturn(seen, saved, crds);
    options.onReport?.(report);
    if (options.dryRun) return report;

    task.step('Stopping the controller');
    await removeTrial(task, namespace);
    await stopController(task, namespace);
    const left = await read();
    await handBackSubscriptions(task, left);
    const opmImage = flagOf(deploymentOf(saved.deployments, 'catalog-operator'), 'opmImage');
    const catalogServers = await serveCatalogs(task, left.catalogSources, opmImage);
    await releasePackageServer(task, namespace, { hasController: false });

    task.step("Restoring upstream's installation");
    await restoreOlm(task, saved);
    task.step("Waiting for upstream's controllers");
    await awaitRollout(task, namespace, ...saved.deployments.map(({ metadata }) => metadata.name));
    await watchNamespace(task, namespace).until((snapshot) => {
      const csv = named(snapshot.csvs, namespace, saved.packageServer?.metadata.name);
      // Upstream passes through failures of its own while the APIService comes up.
      const waiting = csv && csv.status?.phase !== 'Succeeded' && diagnoseCsv(csv, snapshot);
      return waiting ? { ...waiting, certain: false } : undefined;
    });
    await awaitCatalogs(task, catalogServers);
    await endWebhookExemptions(task);
    await client.delete(kinds.Secret, { namespace, name: SAVED_SECRET }, { signal });
    return { ...report, status: await olmStatus(client, { signal }) };
  });
}

/** OLM v0 would leave them unmanaged, with certificates that expire and finalizers that nobody lifts. */
async function refuseExtensions(task: ClusterTask): Promise<void> {
  const names = (await listExtensions(task)).map(({ metadata }) => metadata.name);
  if (names.length === 0) return;
  throw new RunError(
    'REFUSED',
    `OLM v0 cannot manage ClusterExtensions, so nothing was changed. Replace these with Subscriptions first: ${names.join(', ')}.`,
  );
}

function nothingSaved(namespace: string): RunError {
  return new RunError(
    'NOT_INSTALLED',
    `There is no migration to undo: namespace ${namespace} has no Secret ${SAVED_SECRET}. ` +
      'If OLM ran in another namespace, give that with -n.',
  );
}

async function restoreOlm(task: ClusterTask, saved: SavedOlm): Promise<void> {
  const { client, signal } = task;
  const { namespace, access, packageServer, deployments } = saved;
  for (const object of [...networkObjects(namespace), ...accessObjects(namespace)]) {
    const { kind, metadata } = object;
    if (!access.some((each) => each.kind === kind && each.metadata.name === metadata.name))
      await client.delete(typeOf(object), metadata, { signal });
  }
  for (const object of [...saved.crds, ...access]) {
    const live = await client.get(typeOf(object), object.metadata, { metadataOnly: true, signal });
    const metadata = { ...(live ?? object).metadata, labels: object.metadata.labels };
    await (live
      ? client.update({ ...object, metadata }, { signal })
      : client.create(object, { signal }));
  }
  for (const object of [...(packageServer ? [packageServer] : []), ...deployments]) {
    const live = await client.get<KubeObject>(typeOf(object), object.metadata, { signal });
    // An interrupted migration may have left it on its way out.
    if (live?.metadata.deletionTimestamp) await untilGone(task, typeOf(object), live);
    else if (live) continue;
    await client.create(object, { signal });
  }
}
