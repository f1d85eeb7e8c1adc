import { createInterface } from 'node:readline';
import * as run from '@olm-ts/run-bundle';
import { runOnCluster } from '../cluster.ts';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { formatTable, printResult } from '../terminal/output.ts';

interface InstallFlags extends CommonFlags, RegistryFlags {
  source?: string;
  catalogNamespace?: string;
  installMode?: string;
  createNamespace?: boolean;
  manual?: boolean;
}

interface UninstallFlags extends CommonFlags {
  deleteResources?: boolean;
  yes?: boolean;
  keepDependencies?: boolean;
}

export async function install(target: string, flags: InstallFlags): Promise<void> {
  const { source, catalogNamespace, installMode, createNamespace, manual } = flags;
  const options = { source, catalogNamespace, installMode, createNamespace, manual };
  const result = await runOnCluster(flags, (task) =>
    run.installPackage(target, { ...task, ...options, pull: pullOptionsOf(flags) }),
  );
  const { csv, namespace, created, dependencies } = result;
  const lines = [
    `${csv} ${created ? 'is' : 'was already'} installed in namespace ${namespace}, from ${result.source}.`,
    ...(dependencies.length > 0 ? [`Installed with it: ${dependencies.join(', ')}.`] : []),
  ];
  printResult(flags, { ok: true, ...result }, () => lines.join('\n'));
}

async function ask(total: number, { timeout }: UninstallFlags): Promise<boolean> {
  if (!process.stdin.isTTY)
    throw new run.RunError(
      'NOT_REMOVED',
      `There is no terminal to ask on, so nothing was deleted. Add --yes to delete these custom resources (${total}).`,
    );
  const signal = AbortSignal.any([interruptSignal(), AbortSignal.timeout(timeout)]);
  process.stderr.write(`Delete these custom resources (${total})? It cannot be undone. [y/N] `);
  const lines = createInterface({ input: process.stdin, signal });
  for await (const answer of lines) {
    lines.close();
    return /^y(es)?$/i.test(answer.trim());
  }
  return false;
}

export async function uninstall(name: string, flags: UninstallFlags): Promise<void> {
  const result = await runOnCluster(flags, (task, announce) => {
    async function confirm(counts: readonly run.ResourceCount[]) {
      const rows = counts.map(({ crd, count }) => [crd, count]);
      announce(formatTable(['CRD', 'OBJECTS'], rows));
      const total = counts.reduce((sum, { count }) => sum + count, 0);
      return flags.yes ?? ask(total, flags);
    }
    return run.uninstallPackage(name, {
      ...task,
      deleteResources: flags.deleteResources ? confirm : undefined,
      keepDependencies: flags.keepDependencies,
    });
  });
  printResult(flags, { ok: true, ...result }, describeUninstall);
}

function describeUninstall(result: run.UninstalledPackage): string {
  return [
    `${result.package} is removed from namespace ${result.namespace}. Its CRDs stay.`,
    ...result.resources.map(
      ({ crd, count, deleted }) =>
        `${deleted ? 'Deleted' : 'Kept'} the objects of ${crd} (${count}).`,
    ),
    ...result.dependencies.map(({ package: name, keptBecause }) =>
      keptBecause
        ? `Its dependency ${name} stays, because ${keptBecause}.`
        : `Its dependency ${name} is removed too.`,
    ),
  ].join('\n');
}
