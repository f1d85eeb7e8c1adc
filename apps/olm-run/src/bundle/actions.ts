import { once } from 'node:events';
import type { KubeObject } from '@olm-ts/api';
import { runOnCluster, withCluster } from '../cluster.ts';
import { interruptSignal } from '../interruption.ts';
import { printError, printJson, printNote, printResult, printText } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';
import type { BundleFlags, CleanupFlags, RunFlags } from './flags.ts';
import { describeCleanup, describeRun } from './results.ts';
import { runOptionsOf } from './run-options.ts';
import * as run from '@olm-ts/run-bundle';

export async function installAction(source: string, flags: BundleFlags): Promise<void> {
  const progress = createProgress();
  const { sandbox = false } = flags;
  const signal = interruptSignal();
  const options = { ...runOptionsOf(flags), signal, onProgress: progress.report };
  if (flags.dryRun) {
    const items = await withProgress(() => run.renderInstall(source, options), progress);
    return printManifests(items, flags);
  }

  function report(result: run.RunResult): void {
    progress.end('done');
    printResult(flags, { ok: true, ...result, sandbox }, () => describeRun(result, { sandbox }));
  }
  const install = async (
    bundle: run.BundleSource,
    place: Pick<run.RunOptions, 'client' | 'createNamespace' | 'sandboxed'>,
  ) => {
    if (!flags.watch) return report(await run.runBundle(bundle, { ...options, ...place }));
    const watching = () => printNote(`Watching ${source}. Press Ctrl-C to stop.`);
    await run.watchBundle(source, {
      ...options,
      ...place,
      onResult(result) {
        report(result);
        watching();
      },
      onError(error) {
        progress.end('failed');
        printError(error, { json: flags.output === 'json' });
        watching();
      },
    });
  };

  await withProgress(async () => {
    if (!sandbox) return withCluster(flags, (client) => install(source, { client }));
    await run.withSandbox(source, options, async ({ client, kubeconfig }, bundle) => {
      const hint = `Look at the sandbox with: export KUBECONFIG=${kubeconfig}`;
      if (flags.watch) options.onProgress({ type: 'step', message: hint });
      await install(bundle, { client, createNamespace: true, sandboxed: true });
      if (!flags.keep || signal.aborted) return;
      printNote(`${hint}\nPress Ctrl-C to end it.`);
      await once(signal, 'abort');
    });
  }, progress);
}

export async function upgradeAction(source: string, flags: RunFlags): Promise<void> {
  const result = await runOnCluster(flags, (task) =>
    run.upgradeBundle(source, { ...runOptionsOf(flags), ...task }),
  );
  printResult(flags, { ok: true, ...result }, describeRun);
}

export async function cleanupAction(name: string, flags: CleanupFlags): Promise<void> {
  const { deleteCrds, deleteOperatorGroups, olm: home } = flags;
  const result = await runOnCluster(flags, (task) =>
    run.cleanup(name, { ...task, deleteCrds, deleteOperatorGroups, home }),
  );
  printResult(flags, { ok: true, ...result }, describeCleanup);
}

async function printManifests(items: readonly KubeObject[], { output }: BundleFlags) {
  if (output === 'json') return printJson({ apiVersion: 'v1', kind: 'List', items });
  const { formatDocument } = await import('@olm-ts/catalog');
  const documents = items.map((item) => formatDocument(item, 'yaml'));
  printText(documents.join('').trimEnd());
}
