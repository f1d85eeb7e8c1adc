import { kinds, typeMeta, type Deployment, type KubeObject } from '@olm-ts/api';
import { installCrds, type KubeClient } from '@olm-ts/kube';
import { parseReference } from '@olm-ts/oci/reference';
import { RunError } from '../errors.ts';
import { runTask, type TaskOptions } from '../task.ts';
import { awaitRollout } from './await-rollout.ts';
import { findOurController, isOurs } from './find-controllers.ts';
import { DEFAULT_INSTALLATION, NAMES, type Installation } from './installation.ts';
import { defaultCatalogSource, olmManifests } from './manifests.ts';
import { olmStatus, type OlmStatus } from './olm-status.ts';
import { removeCopyViewers } from './removal/stop-controller.ts';

export interface InstallOlmOptions extends Partial<Installation>, TaskOptions {
  readonly image: string;
}

/** Installs the controller, or brings an installation in line with these options, and waits for it. */
export function installOlm(client: KubeClient, options: InstallOlmOptions): Promise<OlmStatus> {
  return runTask(options, async (task) => {
    const { signal } = task;
    task.step('Checking the cluster');
    parseReference(options.image);
    const existing = await findOurController(client, signal);
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const installation: Installation = {
      ...DEFAULT_INSTALLATION,
      ...(existing && { namespace: existing.metadata.namespace }),
      ...(Object.fromEntries(given) as InstallOlmOptions),
    };
    await checkNamespaces(client, installation, existing, signal);

    task.step("Installing OLM's API");
    const { olmCrds } = await import('@olm-ts/api/crds');
    await installCrds(client, olmCrds(), { signal });

    task.step('Installing the controller');
    for (const object of olmManifests(installation)) {
      if (await wouldDisturb(client, object, signal)) continue;
      await client.apply(object, { force: true, signal, onWarning: task.warn });
    }
    await removeUnwanted(client, installation, signal);

    task.step('Waiting for the controller');
    await awaitRollout({ ...task, client }, installation.namespace, NAMES.deployment);
    return olmStatus(client, { signal });
  });
}

async function checkNamespaces(
  client: KubeClient,
  { namespace, protectedNamespaces }: Installation,
  existing: Deployment | undefined,
  signal: AbortSignal,
): Promise<void> {
  const current = existing?.metadata.namespace ?? namespace;
  if (current !== namespace) {
    throw new RunError(
      'ALREADY_INSTALLED',
      `The controller already runs in namespace ${current}. Name that namespace, or uninstall it first.`,
    );
  }
  // Lets the server refuse an illegal name before anything is written.
  await client.apply(
    { ...typeMeta(kinds.Namespace), metadata: { name: namespace } },
    { dryRun: true, signal },
  );
  for (const name of protectedNamespaces) {
    const isMade = name === namespace || name === NAMES.operatorsNamespace;
    if (isMade || (await client.get(kinds.Namespace, { name }, { signal }))) continue;
    throw new RunError(
      'NAMESPACE_NOT_FOUND',
      `The protected namespace ${name} does not exist. Create it with: kubectl create namespace ${name}`,
    );
  }
}

/** Someone else's namespace keeps its pod security, and a second OperatorGroup would fail its operators. */
async function wouldDisturb(
  client: KubeClient,
  { kind, metadata }: KubeObject,
  signal: AbortSignal,
): Promise<boolean> {
  if (kind === kinds.Namespace.kind)
    return Boolean(await client.get(kinds.Namespace, metadata, { signal }));
  if (kind !== kinds.OperatorGroup.kind) return false;
  return (
    (await client.list(kinds.OperatorGroup, { namespace: metadata.namespace, signal })).length > 0
  );
}

/** Removes what an earlier run with other options made. */
async function removeUnwanted(
  client: KubeClient,
  installation: Installation,
  signal: AbortSignal,
): Promise<void> {
  await removeCopyViewers(client, installation.protectedNamespaces, signal);
  if (installation.defaultCatalog) return;
  const { metadata } = defaultCatalogSource(installation.namespace);
  const catalog = await client.get(kinds.CatalogSource, metadata, { signal });
  if (catalog && isOurs(catalog)) await client.delete(kinds.CatalogSource, metadata, { signal });
}
