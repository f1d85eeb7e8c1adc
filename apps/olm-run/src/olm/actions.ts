import {
  installOlm,
  migrateBack,
  migrateOlm,
  olmStatus,
  uninstallOlm,
  type InstallOlmOptions,
  type MigrationReport,
} from '@olm-ts/run-bundle/olm';
import { runOnCluster, withCluster } from '../cluster.ts';
import type { CommonFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult } from '../terminal/output.ts';
import {
  describeChanges,
  describeMigration,
  describeStatus,
  describeUninstall,
} from './results.ts';

interface InstallFlags extends CommonFlags {
  image?: string;
  replicas?: number;
  pull?: InstallOlmOptions['pull'];
  allowRegistry?: string[];
  insecureRegistry?: string[];
  protectedNamespace?: string[];
  imagePullSecret?: string[];
  diskLimit?: string;
  defaultCatalog?: boolean;
  reset?: InstallOlmOptions['reset'];
  dryRun?: boolean;
}

interface UninstallFlags extends CommonFlags {
  deleteOperators?: boolean;
}

export interface MigrateFlags extends CommonFlags {
  /** Unset with `--back`. */
  image?: string;
  imagePullSecret?: string[];
  back?: boolean;
  dryRun?: boolean;
}

const DRY_RUN = 'This was a dry run. Nothing was changed.';

const pullSecretsOf = ({ imagePullSecret }: { imagePullSecret?: string[] }) =>
  imagePullSecret?.map((name) => ({ name }));

export async function install(flags: InstallFlags): Promise<void> {
  const { image, replicas, pull, diskLimit, defaultCatalog, reset, dryRun } = flags;
  const result = await runOnCluster(flags, ({ client, ...task }, announce) =>
    installOlm(client, {
      ...task,
      ...{ image, replicas, pull, diskLimit, defaultCatalog, reset, dryRun },
      allowedRegistries: flags.allowRegistry,
      insecureRegistries: flags.insecureRegistry,
      protectedNamespaces: flags.protectedNamespace,
      imagePullSecrets: pullSecretsOf(flags),
      onChanges: (changes) => announce(describeChanges(changes)),
    }),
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
  const result = await runOnCluster(flags, ({ client, ...task }, announce) => {
    const onReport = (report: MigrationReport) => announce(describeMigration(report));
    const options = { ...task, dryRun, onReport };
    if (!image) return migrateBack(client, options);
    return migrateOlm(client, { ...options, image, imagePullSecrets: pullSecretsOf(flags) });
  });
  printResult(flags, result, ({ status }) => (status ? describeStatus(status) : DRY_RUN));
}
