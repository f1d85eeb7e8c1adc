import { kinds, LABELS, typeMeta } from '@olm-ts/api';
import { apply, runClusterTask, type ClusterTask } from '../cluster/cluster-task.ts';
import { planOf, type Snapshot } from '../cluster/snapshot.ts';
import { watchNamespace } from '../cluster/watcher.ts';
import { awaitReady } from './await-ready.ts';
import type { InstallRequest } from './decide.ts';
import { handOver } from './hand-over.ts';
import { ensureOlmCrds, withEngine } from './in-process.ts';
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
    if (prepared.decision.action === 'none') return resultOf(prepared, prepared.before);
    return resultOf(prepared, await install(task, prepared, options));
  });
}

async function install(
  task: ClusterTask,
  prepared: Prepared,
  options: RunOptions,
): Promise<Snapshot> {
  const { request, home } = prepared;
  for (const name of prepared.newNamespaces) {
    await apply(task, { ...typeMeta(kinds.Namespace), metadata: { name } });
  }
  if (home === 'none') await ensureOlmCrds(task);

  const watcher = watchNamespace(task, request.namespace);
  const work = async () => {
    const subscription = await handOver(task, watcher, prepared, options.server);
    task.step(`Installing ${request.csvName}`);
    return awaitReady(task, watcher, request, subscription, options);
  };
  return home === 'none' ? withEngine(task, request, work) : work();
}

function resultOf({ request, home, decision, targets }: Prepared, seen: Snapshot): RunResult {
  const subscription = seen.subscriptions.find(({ spec }) => spec.name === request.package);
  const plan = subscription && planOf(seen, subscription);
  const csvs = plan?.spec.clusterServiceVersionNames ?? [request.csvName];
  const deployments = seen.deployments
    .filter(({ metadata }) => csvs.includes(metadata.labels?.[LABELS.owner] ?? ''))
    .map(({ kind, metadata }) => ({ kind, name: metadata.name }));
  const resources = (plan?.status?.plan ?? []).map(({ resource }) => resource);
  return {
    action: decision.action,
    package: request.package,
    csv: request.csvName,
    namespace: request.namespace,
    targets,
    home,
    subscription: subscription?.metadata.name ?? '',
    dependencies: csvs.filter((name) => name !== request.csvName),
    objects: [...resources.map(({ kind, name }) => ({ kind, name })), ...deployments],
  };
}
