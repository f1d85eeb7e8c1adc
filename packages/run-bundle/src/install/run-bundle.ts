import { kinds, LABELS, typeMeta } from '@olm-ts/api';
import { planOf, type Snapshot } from '../cluster/snapshot.ts';
import { watchNamespace } from '../cluster/watcher.ts';
import { apply, type ClusterTask } from '../cluster/writes.ts';
import { runTask } from '../task.ts';
import { awaitReady } from './await-ready.ts';
import type { Wish } from './decide.ts';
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
  command: Wish['command'],
  options: RunOptions,
): Promise<RunResult> {
  return runTask(options, async (local) => {
    const bundle = await loadBundle(local, source, options.pull);
    const task = { ...local, client: options.client };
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
  const { wish, home } = prepared;
  for (const name of prepared.newNamespaces) {
    await apply(task, { ...typeMeta(kinds.Namespace), metadata: { name } });
  }
  if (home === 'none') await ensureOlmCrds(task);

  const watcher = watchNamespace(task.client, wish.namespace, task);
  const work = async () => {
    const subscription = await handOver(task, watcher, prepared, options.server);
    task.step(`Installing ${wish.csvName}`);
    return awaitReady(task, watcher, wish, subscription, options);
  };
  return home === 'none' ? withEngine(task, wish, work) : work();
}

function resultOf({ wish, home, decision, targets }: Prepared, seen: Snapshot): RunResult {
  const subscription = seen.subscriptions.find(({ spec }) => spec.name === wish.package);
  const plan = subscription && planOf(seen, subscription);
  const csvs = plan?.spec.clusterServiceVersionNames ?? [wish.csvName];
  const deployments = seen.deployments
    .filter(({ metadata }) => csvs.includes(metadata.labels?.[LABELS.owner] ?? ''))
    .map(({ kind, metadata }) => ({ kind, name: metadata.name }));
  const resources = (plan?.status?.plan ?? []).map(({ resource }) => resource);
  return {
    action: decision.action,
    package: wish.package,
    csv: wish.csvName,
    namespace: wish.namespace,
    targets,
    home,
    subscription: subscription?.metadata.name ?? '',
    dependencies: csvs.filter((name) => name !== wish.csvName),
    objects: [...resources.map(({ kind, name }) => ({ kind, name })), ...deployments],
  };
}
