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
import { withCluster } from '../cluster.ts';
import type { ClusterFlags, NamespaceFlags, OutputFlags, TimeoutFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult, printText } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';
import {
  describeChanges,
  describeMigration,
  describeStatus,
  describeUninstall,
} from './results.ts';

export type StatusFlags = ClusterFlags & OutputFlags & TimeoutFlags;

export interface InstallFlags extends StatusFlags, NamespaceFlags {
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

export interface UninstallFlags extends StatusFlags {
  deleteOperators?: boolean;
}

export interface MigrateFlags extends StatusFlags, NamespaceFlags {
  /** Unset with `--back`. */
  image?: string;
  back?: boolean;
  dryRun?: boolean;
}

const DRY_RUN = 'This was a dry run. Nothing was changed.';

const limitsOf = ({ timeout }: TimeoutFlags) => ({ timeoutMs: timeout, signal: interruptSignal() });

export async function install(flags: InstallFlags): Promise<void> {
  const { image, namespace, replicas, pull, defaultCatalog, reset, dryRun } = flags;
  const progress = createProgress();
  const onChanges = (changes: InstallChanges) => {
    progress.end('done');
    if (flags.output !== 'json') printText(`${describeChanges(changes)}\n`);
  };
  const options = {
    ...limitsOf(flags),
    ...{ image, namespace, replicas, pull, defaultCatalog, reset, dryRun, onChanges },
    allowedRegistries: flags.allowRegistry,
    insecureRegistries: flags.insecureRegistry,
    protectedNamespaces: flags.protectedNamespace,
  };
  const result = await withCluster(flags, (client) =>
    withProgress((onProgress) => installOlm(client, { ...options, onProgress }), progress),
  );
  printResult(flags, result, dryRun ? () => DRY_RUN : describeStatus);
}

export async function status(flags: StatusFlags): Promise<void> {
  const result = await withCluster(flags, (client) => olmStatus(client, limitsOf(flags)));
  printResult(flags, result, describeStatus);
  if (!result.ready) process.exitCode = 1;
}

export async function uninstall(flags: UninstallFlags): Promise<void> {
  const { deleteOperators } = flags;
  const result = await withCluster(flags, (client) =>
    withProgress((onProgress) =>
      uninstallOlm(client, { ...limitsOf(flags), deleteOperators, onProgress }),
    ),
  );
  printResult(flags, result, () => describeUninstall(result, deleteOperators));
}

export async function migrate(flags: MigrateFlags): Promise<void> {
  const { image, namespace, dryRun } = flags;
  const progress = createProgress();
  const onReport = (report: MigrationReport) => {
    progress.end('done');
    if (flags.output !== 'json') printText(`${describeMigration(report)}\n`);
  };
  const options = { ...limitsOf(flags), namespace, dryRun, onReport, onProgress: progress.report };
  const result = await withCluster(flags, (client) =>
    withProgress(
      () => (image ? migrateOlm(client, { ...options, image }) : migrateBack(client, options)),
      progress,
    ),
  );
  printResult(flags, result, ({ status }) => (status ? describeStatus(status) : DRY_RUN));
}
