import {
  installOlm,
  migrateBack,
  migrateOlm,
  olmStatus,
  uninstallOlm,
  type Installation,
  type InstallChanges,
  type InstallOlmOptions,
  type MigrationReport,
} from '@olm-ts/run-bundle/olm';
import { runOnCluster, withCluster } from '../cluster.ts';
import type { CommonFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult, printText } from '../terminal/output.ts';
import { createProgress } from '../terminal/progress.ts';
import {
  describeChanges,
  describeMigration,
  describeStatus,
  describeUninstall,
} from './results.ts';

export interface InstallFlags extends CommonFlags {
  image?: string;
  replicas?: number;
  pull?: Installation['pull'];
  allowRegistry?: string[];
  insecureRegistry?: string[];
  protectedNamespace?: string[];
  defaultCatalog?: boolean;
  reset?: InstallOlmOptions['reset'];
  dryRun?: boolean;
}

export interface UninstallFlags extends CommonFlags {
  deleteOperators?: boolean;
}

export interface MigrateFlags extends CommonFlags {
  /** Unset with `--back`. */
  image?: string;
  back?: boolean;
  dryRun?: boolean;
}

const DRY_RUN = 'This was a dry run. Nothing was changed.';

export async function install(flags: InstallFlags): Promise<void> {
  const { image, replicas, pull, defaultCatalog, reset, dryRun } = flags;
  const progress = createProgress();
  const onChanges = (changes: InstallChanges) => {
    progress.end('done');
    if (flags.output !== 'json') printText(`${describeChanges(changes)}\n`);
  };
  const options = {
    ...{ image, replicas, pull, defaultCatalog, reset, dryRun, onChanges },
    allowedRegistries: flags.allowRegistry,
    insecureRegistries: flags.insecureRegistry,
    protectedNamespaces: flags.protectedNamespace,
  };
  const result = await runOnCluster(
    flags,
    ({ client, ...task }) => installOlm(client, { ...task, ...options }),
    progress,
  );
  printResult(flags, result, dryRun ? () => DRY_RUN : describeStatus);
}

export async function status(flags: CommonFlags): Promise<void> {
  const limits = { timeoutMs: flags.timeout, signal: interruptSignal() };
  const result = await withCluster(flags, (client) => olmStatus(client, limits));
  printResult(flags, result, describeStatus);
  if (!result.ready) process.exitCode = 1;
}

export async function uninstall(flags: UninstallFlags): Promise<void> {
  const { deleteOperators } = flags;
  const result = await runOnCluster(flags, ({ client, ...task }) =>
    uninstallOlm(client, { ...task, deleteOperators }),
  );
  printResult(flags, result, () => describeUninstall(result, deleteOperators));
}

export async function migrate(flags: MigrateFlags): Promise<void> {
  const { image, dryRun } = flags;
  const progress = createProgress();
  const onReport = (report: MigrationReport) => {
    progress.end('done');
    if (flags.output !== 'json') printText(`${describeMigration(report)}\n`);
  };
  const result = await runOnCluster(
    flags,
    ({ client, ...task }) => {
      const options = { ...task, dryRun, onReport };
      return image ? migrateOlm(client, { ...options, image }) : migrateBack(client, options);
    },
    progress,
  );
  printResult(flags, result, ({ status }) => (status ? describeStatus(status) : DRY_RUN));
}
