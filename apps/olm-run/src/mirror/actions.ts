import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import {
  clusterSettings,
  copyToDirectory,
  copyToRegistry,
  parseDestination,
  parseImageSet,
  parsePattern,
  planMirror,
  readDirectory,
  type MirrorPlan,
  type TaskOptions,
} from '@olm-ts/mirror';
import { replaceFile } from '@olm-ts/oci/copy';
import { parseSubscription } from '@olm-ts/run-bundle/preview';
import { withCluster } from '../cluster.ts';
import {
  pullOptionsOf,
  type ClusterFlags,
  type OutputFlags,
  type RegistryFlags,
} from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { asksForSignature, requirementOf } from '../signature-flags.ts';
import { printResult } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';
import { describeMirror, progressOf, resultOf } from './results.ts';

export interface MirrorFlags extends ClusterFlags, OutputFlags, RegistryFlags {
  package?: string[];
  config?: string;
  /** An empty one stands for the cluster. */
  installed?: string[];
  platform?: string[];
  exclude?: string[];
  name?: string;
  from?: string;
  digest?: string;
  to?: string;
  settings: string;
  namespace: string;
  parallel?: number;
  dryRun?: boolean;
}

async function readConfig(file: string, { onProgress }: TaskOptions) {
  const { warnings, ...imageSet } = parseImageSet(await readFile(file, 'utf8'), file);
  for (const message of warnings) onProgress?.({ type: 'warning', message });
  return imageSet;
}

async function planOf(catalog: string, flags: MirrorFlags, task: TaskOptions): Promise<MirrorPlan> {
  const { from, config, name, installed = [] } = flags;
  const signer = asksForSignature(flags) ? await requirementOf(flags) : undefined;
  if (from)
    return readDirectory(from.replace(/^file:\/\//, ''), { ...task, digest: flags.digest, signer });

  const packages = (flags.package ?? []).map(parseSubscription);
  const wanted = config
    ? await readConfig(config, task)
    : { catalogs: [{ catalog, packages, name }], exclude: [] };
  const options = {
    ...task,
    ...wanted,
    exclude: [...(wanted.exclude ?? []), ...(flags.exclude ?? []).map(parsePattern)],
    platforms: flags.platform,
    installed: installed.filter(Boolean),
    signer,
  };
  if (!installed.includes('')) return planMirror(options);
  return withCluster(flags, (client) =>
    planMirror({ ...options, installed: [client, ...options.installed] }),
  );
}

async function run(catalog: string, flags: MirrorFlags, task: TaskOptions) {
  const to = flags.to === undefined ? undefined : await parseDestination(flags.to);
  const plan = await planOf(catalog, flags, task);
  if (flags.dryRun || !to) return resultOf(plan);
  if ('directory' in to) return resultOf(await copyToDirectory(plan, to.directory, task), to);

  const plainHttp = to.plainHttp || task.plainHttp;
  const copied = await copyToRegistry(plan, to.mirror, { ...task, plainHttp });
  // Settings that lead to a missing image would take the place of ones that work.
  if (copied.missing.length > 0) return resultOf(copied, to);
  const { settings, namespace } = flags;
  for (const [path, text] of clusterSettings(copied, { ...to, plainHttp, namespace })) {
    await replaceFile(join(settings, path), text);
  }
  return resultOf(copied, { ...to, settings });
}

export async function mirror(catalog: string | undefined, flags: MirrorFlags): Promise<void> {
  // A layer's buffers are freed with the young generation, so a small one keeps few of them around.
  setFlagsFromString('--semi-space-growth-factor=1');
  const progress = createProgress();
  const signal = interruptSignal();
  setMaxListeners(0, signal);
  const task = {
    ...pullOptionsOf(flags),
    signal,
    parallel: flags.parallel,
    onProgress: progressOf(progress.report),
  };
  const result = await withProgress(progress, () => run(catalog ?? '', flags, task));
  printResult(flags, result, describeMirror);
  if (!result.ok) process.exitCode = 1;
}
