import { keyOf, kinds, typeMeta, type Deployment, type KubeObject } from '@olm-ts/api';
import { installCrds, type KubeClient } from '@olm-ts/kube';
import { parseReference } from '@olm-ts/oci/reference';
import { runClusterTask, type Connection } from '../cluster/cluster-task.ts';
import { checkKubernetes } from '../cluster/kubernetes-release.ts';
import { awaitRollout } from '../cluster/watcher.ts';
import { invalidOption, RunError } from '../errors.ts';
import type { TaskOptions } from '../task.ts';
import { controllerDeployment } from './controller-objects.ts';
import { wantedExtensionCrds } from './extension-crds.ts';
import { findOurController, refuseHelmRelease } from './find-controllers.ts';
import { DEFAULT_INSTALLATION, NAMES, type Installation } from './installation.ts';
import {
  changedSettings,
  settingsOf,
  withOptions,
  withPodSettings,
  type Setting,
  type SettingChange,
} from './live-settings.ts';
import { defaultCatalogSource } from './manifests.ts';
import { olmStatus, type OlmStatus } from './olm-status.ts';
import { planWrites, readLive, type PlannedWrite } from './plan-writes.ts';

/** What is left out stays as it is on the cluster. A first install needs `image`. */
export interface InstallOlmOptions extends Partial<Installation>, TaskOptions {
  /** Settings that return to their defaults. */
  readonly reset?: readonly Setting[] | undefined;
  /** Works out the changes, and makes none. */
  readonly dryRun?: boolean | undefined;
  /** Called once the checks have passed, before the first write. */
  readonly onChanges?: ((changes: InstallChanges) => void) | undefined;
}

export interface InstallChanges {
  /** Empty for a first install. */
  readonly settings: readonly SettingChange[];
  /** Each `object` is a kind and a name. `fields` are the paths that an update sets. */
  readonly objects: readonly (Pick<PlannedWrite, 'action' | 'fields'> & { object: string })[];
}

export interface InstallOlmResult extends OlmStatus {
  readonly changes: InstallChanges;
}

const SETTINGS = Object.keys(DEFAULT_INSTALLATION).filter((name) => name !== 'namespace');

/** Installs the controller, or changes what these options name, and waits for it. */
export function installOlm(
  client: KubeClient,
  options: InstallOlmOptions,
): Promise<InstallOlmResult> {
  return runClusterTask({ ...options, client }, async (task) => {
    const { signal } = task;
    task.step('Checking the cluster');
    await checkKubernetes(task);
    const existing = await findOurController(task);
    refuseHelmRelease(existing, 'upgrade');
    const before = existing && (await readInstallation(task, existing));
    const installation = chooseSettings(before, options);
    const protectedNamespaces = options.protectedNamespaces ?? [];
    await checkNamespaces(task, { ...installation, protectedNamespaces }, existing);

    const v1Crds = await wantedExtensionCrds(task);
    if (v1Crds.length === 0) task.warn("The CRDs of OLM v1 are upstream's, and stay as they are.");
    const crds = [...(await import('@olm-ts/api/crds')).olmCrds(), ...v1Crds];
    const writes = await planWrites(task, crds, installation, before);
    const changes = {
      settings: before ? changedSettings(before, installation) : [],
      objects: writes.map(({ action, fields, object: { kind, metadata } }) => ({
        action,
        object: `${kind} ${keyOf(metadata)}`,
        fields,
      })),
    };
    options.onChanges?.(changes);
    if (installation.replicas === 0) task.warn('The controller stays scaled to 0.');
    if (options.dryRun) return { ...(await olmStatus(client, { signal })), changes };

    task.step("Installing OLM's API");
    await installCrds(task.client, crds, { signal });

    task.step('Installing the controller');
    for (const { action, object, type } of writes) {
      if (action === 'delete') await client.delete(type, object.metadata, { signal });
      else if (type === kinds.Deployment && changes.settings.length > 0)
        await changeController(task, object, installation);
      else if (type !== kinds.CustomResourceDefinition)
        await task.client.apply(object, { force: true, signal, onWarning: task.warn });
    }

    task.step('Waiting for the controller');
    await awaitRollout(task, installation.namespace, NAMES.deployment);
    return { ...(await olmStatus(client, { signal })), changes };
  });
}

async function readInstallation(task: Connection, deployment: Deployment): Promise<Installation> {
  const catalog = await readLive(task, defaultCatalogSource(deployment.metadata.namespace));
  return { ...settingsOf(deployment), defaultCatalog: catalog !== undefined };
}

function chooseSettings(
  before: Installation | undefined,
  { reset = [], ...options }: InstallOlmOptions,
): Installation {
  const image = options.image ?? before?.image;
  if (!image) {
    throw invalidOption(
      'No controller is installed, so its image is needed. Give it with --image.',
    );
  }
  parseReference(image);
  const unknown = reset.find((name) => !SETTINGS.includes(name));
  if (unknown !== undefined) {
    throw invalidOption(
      `There is no setting "${unknown}" to reset. Choose from: ${SETTINGS.join(', ')}.`,
    );
  }
  if (options.diskLimit !== undefined && !/^[1-9]\d*[MG]i$/.test(options.diskLimit)) {
    throw invalidOption(
      `The disk limit "${options.diskLimit}" is no whole number with Mi or Gi. Write it like 16Gi.`,
    );
  }
  const defaults = Object.fromEntries(reset.map((name) => [name, DEFAULT_INSTALLATION[name]]));
  return withOptions({ ...DEFAULT_INSTALLATION, ...before, ...defaults, image }, options);
}

/** Replaces the pod's settings whole, and then applies the rest. */
async function changeController(
  { client, signal }: Connection,
  object: KubeObject,
  installation: Installation,
): Promise<void> {
  const live = await client.get(kinds.Deployment, object.metadata, { signal });
  if (live) {
    const template = withPodSettings(live, controllerDeployment(installation)).spec?.template;
    const patch = [{ op: 'replace', path: '/spec/template', value: template }];
    const options = { strategy: 'json', signal } as const;
    await client.patch(kinds.Deployment, live.metadata, patch, options);
  }
  await client.apply(object, { force: true, signal });
}

async function checkNamespaces(
  { client, signal }: Connection,
  { namespace, protectedNamespaces }: Installation,
  existing: Deployment | undefined,
): Promise<void> {
  const current = existing?.metadata.namespace ?? namespace;
  if (current !== namespace) {
    throw new RunError(
      'ALREADY_INSTALLED',
      `The controller already runs in namespace ${current}. Name that namespace, or uninstall it first.`,
    );
  }
  // Lets the server refuse an illegal name before anything is written.
  const object = { ...typeMeta(kinds.Namespace), metadata: { name: namespace } };
  await client.apply(object, { dryRun: true, signal });
  for (const name of protectedNamespaces) {
    const isMade = name === namespace || name === NAMES.operatorsNamespace;
    if (isMade || (await client.get(kinds.Namespace, { name }, { signal }))) continue;
    throw new RunError(
      'NAMESPACE_NOT_FOUND',
      `The protected namespace ${name} does not exist. Create it with: kubectl create namespace ${name}`,
    );
  }
}
