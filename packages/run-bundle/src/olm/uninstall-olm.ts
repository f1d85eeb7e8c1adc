import { keyOf, kinds, LABELS, v1Kinds, type KubeObject } from '@olm-ts/api';
import { nameSelector, waitFor, type KubeClient } from '@olm-ts/kube';
import {
  removeAndWait,
  runClusterTask,
  type ClusterTask,
  type Connection,
} from '../cluster/cluster-task.ts';
import { detectOlm, servesOlmApi } from '../cluster/detect-olm.ts';
import { RunError } from '../errors.ts';
import type { TaskOptions } from '../task.ts';
import { accessObjects } from './access-objects.ts';
import { networkObjects } from './controller-objects.ts';
import { listExtensions, readExtensionCrds } from './extension-crds.ts';
import { findOurController, refuseHelmRelease } from './find-controllers.ts';
import { DEFAULT_INSTALLATION, NAMES, PART_OF } from './installation.ts';
import { OLM_CRDS, typeOf } from './manifests.ts';
import { liftGuard } from './removal/guard.ts';
import { releaseFinalizers, stopController } from './removal/stop-controller.ts';

export interface UninstallOlmOptions extends TaskOptions {
  /** Also removes every operator, and OLM's CRDs. Custom resources and their CRDs stay. */
  readonly deleteOperators?: boolean | undefined;
}

export interface UninstallOlmResult {
  /** Whether the controller was there to remove. */
  readonly wasInstalled: boolean;
  /** As `namespace/csv` or `clusterextension/name`: the operators that were removed, or that run on unmanaged. */
  readonly operators: readonly string[];
}

const OURS = { matchLabels: PART_OF };

/** Removes the controller. Namespaces always stay. It can be run again after an interruption. */
export function uninstallOlm(
  client: KubeClient,
  options: UninstallOlmOptions = {},
): Promise<UninstallOlmResult> {
  return runClusterTask({ ...options, client }, async (task) => {
    const { signal } = task;
    task.step('Checking the cluster');
    const controller = await findOurController(task);
    // The account goes last, so it also marks an uninstall that was interrupted.
    const [account] = await client.list(kinds.ServiceAccount, {
      labelSelector: OURS,
      fieldSelector: nameSelector(NAMES.serviceAccount),
      signal,
    });
    const namespace = (controller ?? account)?.metadata.namespace;
    if (namespace) {
      // The Service shows whether a release still stands: the guard may keep the rest of a removed one.
      const service = { namespace, name: NAMES.packageService };
      refuseHelmRelease(await client.get(kinds.Service, service, { signal }), 'uninstall');
    }
    const csvs = await listOperators(task);
    const extensions = await listExtensions(task);

    if (options.deleteOperators && csvs.length + extensions.length > 0) {
      if (!controller?.status?.readyReplicas) {
        throw new RunError(
          'OLM_NOT_READY',
          'Only a running controller can remove the webhooks and roles of operators, and none runs. ' +
            'Run "olm-run olm install" first, or uninstall without deleting operators.',
        );
      }
      task.step('Removing the operators');
      await removeOperators(task, extensions);
    }
    if (namespace) await removeController(task, namespace, options.deleteOperators);
    else if ((await detectOlm(task)) === 'none') await clearRemains(task);
    return {
      wasInstalled: Boolean(namespace),
      operators: [
        ...csvs.map(({ metadata }) => keyOf(metadata)),
        ...extensions.map(({ metadata }) => `clusterextension/${metadata.name}`),
      ],
    };
  });
}

/** Clears what a removal by other means has left. */
async function clearRemains(connection: Connection): Promise<void> {
  await liftGuard(connection, DEFAULT_INSTALLATION.namespace);
  await releaseFinalizers(connection);
}

async function removeOperators(task: Connection, extensions: KubeObject[]): Promise<void> {
  const { client, signal } = task;
  // Subscriptions first, or they would install their operators again.
  for (const type of [kinds.Subscription, kinds.InstallPlan]) {
    const objects = await client.list<KubeObject>(type, { metadataOnly: true, signal });
    await Promise.all(objects.map(({ metadata }) => client.delete(type, metadata, { signal })));
  }
  const csvs = await listOperators(task);
  // Not in the foreground: a converter has to run until the controller has moved its objects.
  await Promise.all([
    ...csvs.map(({ metadata }) => removeAndWait(task, kinds.ClusterServiceVersion, metadata)),
    ...extensions.map(({ metadata }) => removeAndWait(task, v1Kinds.ClusterExtension, metadata)),
  ]);

  // The garbage collector cannot follow an owner reference once the owner's CRD is gone.
  const deployments = await client.list(kinds.Deployment, {
    labelSelector: LABELS.owner,
    metadataOnly: true,
    signal,
  });
  for (const { metadata } of deployments) {
    if (!metadata.ownerReferences?.some(({ kind }) => kind === kinds.ClusterServiceVersion.kind))
      continue;
    await waitFor(client, kinds.Deployment, metadata, (object) => !object, { signal });
  }
}

async function removeController(task: ClusterTask, namespace: string, withApi = false) {
  const { client, signal } = task;
  task.step('Stopping the controller');
  await stopController(task, namespace);

  task.step('Removing what it used');
  await releaseFinalizers(task);
  if (withApi) {
    const { live, areOurs } = await readExtensionCrds(task);
    const v1Crds = areOurs ? live.map(({ metadata }) => metadata) : [];
    await Promise.all(
      [...OLM_CRDS, ...v1Crds].map((name) =>
        removeAndWait(task, kinds.CustomResourceDefinition, name),
      ),
    );
  }
  for (const object of [...networkObjects(namespace), ...accessObjects(namespace).reverse()])
    await client.delete(typeOf(object), object.metadata, { signal });
}

async function listOperators(task: Connection): Promise<KubeObject[]> {
  const { client, signal } = task;
  if (!(await servesOlmApi(task))) return [];
  const labelSelector = `!${LABELS.copiedFrom}`;
  return client.list(kinds.ClusterServiceVersion, { labelSelector, metadataOnly: true, signal });
}
