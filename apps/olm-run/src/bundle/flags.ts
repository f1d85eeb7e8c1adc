import type { OlmKind } from '@olm-ts/run-bundle';
import { Option, type Command } from 'commander';
import {
  addCommonFlags,
  addRegistryFlags,
  type CommonFlags,
  type RegistryFlags,
} from '../flags.ts';

export interface RunFlags extends CommonFlags, RegistryFlags {
  olm?: OlmKind;
  force?: boolean;
  indexImage?: string;
  opmImage?: string;
  decompressionImage?: string;
  imagePullPolicy?: string;
  pullSecretName?: string;
  serviceAccount?: string;
}

export interface BundleFlags extends RunFlags {
  installMode?: string;
  createNamespace?: boolean;
  dryRun?: boolean;
  sandbox?: boolean;
  keep?: boolean;
  watch?: boolean;
}

export interface CleanupFlags extends CommonFlags {
  deleteCrds?: boolean;
  deleteOperatorGroups?: boolean;
  olm?: OlmKind;
}

export function olmOption(): Option {
  const description = 'which OLM the cluster has (default: detected)';
  return new Option('--olm <kind>', description).choices(['olm-ts', 'upstream', 'none']);
}

/** What `bundle` and `bundle-upgrade` share. The names are operator-sdk's. */
export function addRunFlags(command: Command): Command {
  const accepted = (flags: string) => new Option(flags).hideHelp();
  command.option(
    '--index-image <catalog>',
    'catalog image or directory that holds the dependencies',
  );
  command.option(
    '--force',
    'remove the installed version and install afresh, if it cannot be upgraded or kept',
  );
  addRegistryFlags(addCommonFlags(command)).addOption(olmOption());
  return (
    command
      .optionsGroup('For the catalog pod that upstream OLM needs:')
      .option('--opm-image <image>', 'image that serves the catalog')
      .option('--decompression-image <image>', 'image with sh, cat and gzip')
      .addOption(
        new Option('--image-pull-policy <policy>', 'pull policy of both').choices([
          'Always',
          'IfNotPresent',
          'Never',
        ]),
      )
      .option(
        '--pull-secret-name <secret>',
        'pull secret for both, also added to the CatalogSource',
      )
      .option('--service-account <name>', 'ServiceAccount of the pod')
      // The pod is always restricted, and the other two concern only SQLite indexes.
      .addOption(accepted('--security-context-config <mode>').choices(['legacy', 'restricted']))
      .addOption(accepted('--ca-secret-name <secret>'))
      .addOption(accepted('--mode <mode>'))
  );
}
