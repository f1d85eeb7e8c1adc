import { apiVersionOf, kinds, LABELS, typeMeta } from '@olm-ts/api';
import { describeSkipped } from '@olm-ts/installer';
import { installCrds } from '@olm-ts/kube';
import { startOlm } from '@olm-ts/lifecycle';
import { skippedSteps } from '@olm-ts/v0-rules';
import { apply, runClusterTask, type ClusterTask } from '../cluster/cluster-task.ts';
import { planOf, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { watchNamespace } from '../cluster/watcher.ts';
import { catalogName, type Install } from '../marks.ts';
import { awaitReady } from './await-ready.ts';
import type { InstallRequest } from './decide.ts';
import { handOver } from './hand-over.ts';
import { loadBundle, type BundleSource } from './load-bundle.ts';
import type { RunOptions, RunResult } from './options.ts';
import { prepare, type Prepared } from './prepare.ts';

/**
 * Installs a bundle through the cluster's OLM, or in this process if it has none, and resolves once
 * the operator has Succeeded. Repeating it changes nothing; a changed bundle of the same name is
 * installed afresh.
 */
export function runBundle(source: BundleSource, options: RunOptions): Promise<RunResult> {
  return run(source, 'install', options);
}

/** Upgrades the installed operator of the bundle's package to this bundle, whatever its channels. */
export function upgradeBundle(source: BundleSource, options: RunOptions): Promise<RunResult> {
  return run(source, 'upgrade', options);
}

export function run(
  source: BundleSource,
  command: InstallRequest['command'],
  options: RunOptions,
): Promise<RunResult> {
  return runClusterTask(options, async (task) => {
    const bundle = await loadBundle(task, source, options.pull);
    const prepared = await prepare(task, bundle, command, options);
    const seen = await (prepared.decision.action === 'none'
      ? catchUp(task, prepared)
      : install(task, prepared, options));
    const skipped = skippedIn(seen, prepared.request);
    if (skipped.length > 0) {
      const wayOut =
        prepared.olm === 'olm-ts'
          ? 'Each is created when its API appears.'
          : 'Install that API, and run this command again to add them.';
      task.warn(`${describeSkipped(skipped)} ${wayOut}`);
    }
    return resultOf(prepared, seen);
  });
}

function installIn(seen: Snapshot, request: InstallRequest) {
  const subscription = seen.subscriptions.find(({ spec }) => spec.name === request.package);
  return { subscription, plan: subscription && planOf(seen, subscription) };
}

const skippedIn = (seen: Snapshot, request: InstallRequest) =>
  skippedSteps(installIn(seen, request).plan).map(({ resource }) => resource);

/** With no OLM, nothing but another run can create what was skipped for want of its API. */
async function catchUp(task: ClusterTask, { olm, before, request }: Prepared): Promise<Snapshot> {
  const { client, signal } = task;
  const skipped = olm === 'none' ? skippedIn(before, request) : [];
  const types = await Promise.all(
    skipped.map((each) => client.discover(apiVersionOf(each), each.kind, { signal })),
  );
  if (!types.some(Boolean)) return before;
  task.step('Adding the objects whose API has appeared');
  await withEngine(task, request, () => Promise.resolve());
  return readSnapshot(task, request.namespace);
}

async function install(
  task: ClusterTask,
  prepared: Prepared,
  options: RunOptions,
): Promise<Snapshot> {
  const { request, olm } = prepared;
  for (const name of prepared.newNamespaces) {
    await apply(task, { ...typeMeta(kinds.Namespace), metadata: { name } });
  }
  if (olm === 'none') await ensureOlmCrds(task);

  const watcher = watchNamespace(task, request.namespace);
  const work = async () => {
    const subscription = await handOver(task, watcher, prepared, options.server);
    task.step(`Installing ${request.csvName}`);
    return awaitReady(task, watcher, request, subscription, options);
  };
  return olm === 'none' ? withEngine(task, request, work) : work();
}

function resultOf({ request, olm, decision, targets }: Prepared, seen: Snapshot): RunResult {
  const { subscription, plan } = installIn(seen, request);
  const csvs = plan?.spec.clusterServiceVersionNames ?? [request.csvName];
  const deployments = seen.deployments
    .filter(({ metadata }) => csvs.includes(metadata.labels?.[LABELS.owner] ?? ''))
    .map(({ kind, metadata }) => ({ kind, name: metadata.name }));
  const resources = (plan?.status?.plan ?? [])
    .filter(({ status }) => status !== 'NotCreated')
    .map(({ resource }) => resource);
  return {
    action: decision.action,
    package: request.package,
    csv: request.csvName,
    namespace: request.namespace,
    targets,
    home: olm,
    subscription: subscription?.metadata.name ?? '',
    dependencies: csvs.filter((name) => name !== request.csvName),
    objects: [...resources.map(({ kind, name }) => ({ kind, name })), ...deployments],
  };
}

/** Adds those of OLM's CRDs that the cluster lacks. Existing ones are never changed. */
async function ensureOlmCrds({ client, signal, step }: ClusterTask): Promise<void> {
  const { olmCrds } = await import('@olm-ts/api/crds');
  const crds = olmCrds();
  const live = await Promise.all(
    crds.map(({ metadata }) =>
      client.get(kinds.CustomResourceDefinition, metadata, { metadataOnly: true, signal }),
    ),
  );
  const missing = crds.filter((_, index) => !live[index]);
  if (missing.length === 0) return;
  step("Adding OLM's CRDs, as the cluster has no OLM");
  await installCrds(client, missing, { signal });
}

/** Reconciles one install in this process while `work` runs, and until the engine has settled. */
async function withEngine<T>(
  { client, signal }: ClusterTask,
  install: Install,
  work: () => Promise<T>,
): Promise<T> {
  const only = { namespace: install.namespace, catalogSource: catalogName(install) };
  const olm = await startOlm({ client, signal, settings: { only } });
  try {
    const result = await Promise.race([
      work(),
      olm.stopped.then(() => Promise.reject(signal.reason as Error)),
    ]);
    await olm.idle();
    return result;
  } finally {
    await olm.stop();
  }
}
