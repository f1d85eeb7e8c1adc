import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  addClusterFlags,
  addExamples,
  lazyActions,
  outputOption,
  timeoutOption,
} from '../flags.ts';
import type { MigrateFlags } from '../olm/actions.ts';

const PULLS = ['auto', 'direct', 'node'];

const action = lazyActions(() => import('../olm/actions.ts'));

export function addOlmCommand(program: Command): void {
  const olm = program
    .command('olm')
    .description('install, check, migrate to or remove the OLM controller');
  const subcommand = (name: string) =>
    addClusterFlags(olm.command(name)).addOption(timeoutOption()).addOption(outputOption());

  const install = subcommand('install')
    .description('install the controller, or change what these flags name and keep the rest')
    .option('--image <reference>', 'the controller image, as built by "npm run image"')
    .option('-n, --namespace <name>', 'where it runs (default: where it does already, or olm)')
    .option('--replicas <count>', 'number of pods (at first: 1)', parseReplicas)
    .addOption(
      new Option('--pull <way>', 'who pulls catalogs and bundles (at first: auto)').choices(PULLS),
    )
    .option(
      '--allow-registry <host>',
      "pull tenants' catalogs directly from it (repeatable)",
      addItems,
    )
    .option(
      '--insecure-registry <host>',
      'allow plain HTTP or any certificate (repeatable)',
      addItems,
    )
    .option(
      '--protected-namespace <name>',
      'keep copied CSVs there, for all users (repeatable)',
      addItems,
    )
    .addOption(pullSecretOption())
    .option('--disk-limit <size>', 'most disk that each pod may use (at first: 16Gi)')
    .option('--default-catalog', 'add the OperatorHub.io catalog, as a first install does')
    .option('--no-default-catalog', 'leave out the OperatorHub.io catalog')
    .option(
      '--reset <setting>',
      'return a setting, named as in the chart, to its default (repeatable)',
      addItems,
    )
    .option('--dry-run', 'only print what would change')
    .action(action('install'));
  addExamples(install, {
    'Install with a standby pod': 'olm install --image registry.example.com/olm-ts:1 --replicas 2',
    'See what an upgrade would change':
      'olm install --image registry.example.com/olm-ts:2 --dry-run',
    'Unset a setting': 'olm install --reset insecureRegistries',
  });

  subcommand('status')
    .description('report on the controller, the package API and catalogs; exit 1 unless ready')
    .action(action('status'));

  const migrate = subcommand('migrate')
    .description('take over from upstream OLM without restarting operators, or go back to it')
    .option('--image <reference>', 'the controller image, as built by "npm run image"')
    .option('-n, --namespace <name>', 'where OLM runs (default: where it is found, or olm)')
    .addOption(pullSecretOption().conflicts('back'))
    .option('--dry-run', 'only print what was found and what will behave differently')
    .addOption(
      new Option('--back', 'restore the upstream OLM that was taken over').conflicts('image'),
    )
    .action(async (flags: MigrateFlags, command: Command) => {
      if (!flags.image && !flags.back) command.error('error: give --image <reference>, or --back');
      await action('migrate')(flags);
    });
  addExamples(migrate, {
    'See what would change': 'olm migrate --image registry.example.com/olm-ts:1 --dry-run',
    'Take over, or carry on after an interruption':
      'olm migrate --image registry.example.com/olm-ts:1',
    'Go back to upstream': 'olm migrate --back',
  });

  subcommand('uninstall')
    .description('remove the controller, and leave operators and their data running')
    .option('--delete-operators', "also remove all operators and OLM's API; their data stays")
    .action(action('uninstall'));
}

function pullSecretOption(): Option {
  const help = "Secret in OLM's namespace with a login for its image (repeatable)";
  return new Option('--image-pull-secret <name>', help).argParser(addItems);
}

function addItems(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').filter(Boolean)];
}

function parseReplicas(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99.');
  return Number(text);
}
