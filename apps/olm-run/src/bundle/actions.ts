import { once } from 'node:events';
import type { KubeObject } from '@olm-ts/api';
import * as run from '@olm-ts/run-bundle';
import { runOnCluster, withCluster } from '../cluster.ts';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printError, printJson, printNote, printResult, printText } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';
import { describeCleanup, describeRun } from './results.ts';

interface RunFlags extends CommonFlags, RegistryFlags {
  olm?: run.OlmKind;
  force?: boolean;
  indexImage?: string;
  opmImage?: string;
  decompressionImage?: string;
  imagePullPolicy?: string;
  pullSecretName?: string;
  serviceAccount?: string;
}

interface BundleFlags extends RunFlags {
  installMode?: string;
  createNamespace?: boolean;
  dryRun?: boolean;
  sandbox?: boolean;
  keep?: boolean;
  watch?: boolean;
}

interface CleanupFlags extends CommonFlags {
  deleteCrds?: boolean;
  deleteOperatorGroups?: boolean;
  olm?: run.OlmKind;
}

export async function install(source: string, flags: BundleFlags): Promise<void> {
  const progress = createProgress();
  const { sandbox = false } = flags;
  const signal = interruptSignal();
  const options = { ...runOptionsOf(flags), signal, onProgress: progress.report };
  if (flags.dryRun) {
    const items = await withProgress(progress, () => run.renderInstall(source, options));
    return printManifests(items, flags);
  }

  function report(result: run.RunResult): void {
    progress.end('done');
    printResult(flags, { ok: true, ...result, sandbox }, () => describeRun(result, { sandbox }));
  }
  const deploy = async (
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

  await withProgress(progress, async () => {
    if (!sandbox) return withCluster(flags, (client) => deploy(source, { client }));
    await run.withSandbox(source, options, async ({ client, kubeconfig }, bundle) => {
      const hint = `Look at the sandbox with: export KUBECONFIG=${kubeconfig}`;
      if (flags.watch) options.onProgress({ type: 'step', message: hint });
      await deploy(bundle, { client, createNamespace: true, sandboxed: true });
      if (!flags.keep || signal.aborted) return;
      printNote(`${hint}\nPress Ctrl-C to end it.`);
      await once(signal, 'abort');
    });
  });
}

export async function upgrade(source: string, flags: RunFlags): Promise<void> {
  const result = await runOnCluster(flags, (task) =>
    run.upgradeBundle(source, { ...runOptionsOf(flags), ...task }),
  );
  printResult(flags, { ok: true, ...result }, describeRun);
}

export async function cleanup(name: string, flags: CleanupFlags): Promise<void> {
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

const PLAIN_OPM = /\/opm(?:[:@][^/]*)?$/;

function runOptionsOf(flags: BundleFlags): Omit<run.RunOptions, 'client'> {
  // To operator-sdk, opm's own image means an empty catalog that is served by that image.
  const opmAsIndex = flags.indexImage?.match(PLAIN_OPM) ? flags.indexImage : undefined;
  return {
    namespace: flags.namespace,
    installMode: flags.installMode,
    createNamespace: flags.createNamespace,
    force: flags.force,
    home: flags.olm,
    index: opmAsIndex ? undefined : flags.indexImage,
    pull: pullOptionsOf(flags),
    timeoutMs: flags.timeout,
    server: {
      opmImage: flags.opmImage ?? opmAsIndex,
      decompressionImage: flags.decompressionImage,
      imagePullPolicy: flags.imagePullPolicy,
      pullSecret: flags.pullSecretName,
      serviceAccount: flags.serviceAccount,
    },
  };
}
