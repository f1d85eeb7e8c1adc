import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  addClusterFlags,
  addExamples,
  addRegistryFlags,
  collect,
  commaList,
  lazyActions,
  outputOption,
} from '../flags.ts';
import type { MirrorFlags } from '../mirror/actions.ts';

const action = lazyActions(() => import('../mirror/actions.ts'));
const MAX_PARALLEL = 64;

function parseParallel(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_PARALLEL) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MAX_PARALLEL}.`);
}

function parsePlatforms(text: string, earlier?: string[]): string[] {
  const platforms = commaList(text, earlier);
  if (platforms.every((platform) => /^\w+\/\w+(\/\w+)?$/.test(platform))) return platforms;
  throw new InvalidArgumentError('Write os/architecture, such as linux/amd64.');
}

function usageProblem(catalog: string | undefined, flags: MirrorFlags): string | undefined {
  if ([catalog, flags.config, flags.from].filter(Boolean).length !== 1) {
    return 'give one of a catalog, --config and --from';
  }
  if (catalog && !flags.package && !flags.installed) return 'give --package or --installed';
  if (flags.digest !== undefined && !flags.from) return '--digest goes with --from';
  return flags.to || flags.dryRun ? undefined : 'give --to, or --dry-run';
}

export function addMirrorCommand(program: Command): void {
  const command = program
    .command('mirror')
    .description('Copy operators and all that they need to a registry or a directory')
    .argument('[catalog]', 'catalog image or directory')
    .option('-p, --package <name[/channel][@range]>', 'package to copy; repeatable', collect)
    .addOption(
      new Option(
        '-c, --config <file>',
        "oc-mirror's ImageSetConfiguration, in place of a catalog",
      ).conflicts(['package', 'name']),
    )
    .addOption(
      new Option(
        '--installed [source]',
        'add the upgrades from what runs: on the cluster, in a file of its objects, or as package@version; repeatable',
      )
        .preset('')
        .argParser(collect),
    )
    .option(
      '--platform <os/arch>',
      'leave out other platforms where no digest changes by it',
      parsePlatforms,
    )
    .option('--exclude <pattern>', 'do not copy related images that match; repeatable', collect)
    .option('--name <name>', "name of the CatalogSource (default: from the catalog's)")
    .addOption(
      new Option('--from <directory>', 'copy what an earlier run put in a directory').conflicts([
        'package',
        'installed',
        'platform',
        'exclude',
        'name',
      ]),
    )
    .option('--digest <digest>', 'refuse the directory unless it has this digest')
    .option('--to <registry or directory>', '[http://]host[/path], or a directory')
    .option('--settings <directory>', "where to write the cluster's settings", 'mirror-settings')
    .option('-n, --namespace <name>', 'namespace of the CatalogSource', 'olm')
    .option('--parallel <count>', 'layers to move at once (default: 16)', parseParallel)
    .option('--dry-run', 'list the images and their sizes, and copy nothing')
    .addOption(outputOption())
    .hook('preAction', () => {
      const problem = usageProblem(command.args[0], command.opts());
      if (problem) command.error(`error: ${problem}`);
    })
    .action(action('mirror'));
  addExamples(addClusterFlags(addRegistryFlags(command)), {
    'See what would be copied': 'mirror quay.io/operatorhubio/catalog:latest -p etcd --dry-run',
    'Copy a range of versions to a disk': "mirror ./catalog -p 'etcd@>=0.9.2' --to /media/disk",
    'Load it on the far side': 'mirror --from /media/disk --to registry.internal/operators',
    'Copy the upgrades that a cluster needs': 'mirror ./catalog --installed --to registry.internal',
  });
}
