import { Option, type Command } from 'commander';
import { addCommonFlags, addExamples, addRegistryFlags, lazyActions } from '../flags.ts';

const action = lazyActions(() => import('../convert/actions.ts'));

export function addConvertCommand(program: Command): void {
  const api = new Option('--to <api>', 'v1 for a ClusterExtension, v0 for a Subscription');
  const command = program
    .command('convert')
    .description('hand a running operator from a Subscription to a ClusterExtension, or back')
    .argument('<name>', 'Subscription, ClusterExtension or package')
    .addOption(api.choices(['v1', 'v0']).makeOptionMandatory())
    .option('--dry-run', 'print the YAML that converts it, and write nothing')
    .option('--catalog <name>', 'ClusterCatalog or CatalogSource to use (default: by image)')
    .option('--catalog-namespace <name>', 'namespace of the global CatalogSources (default: olm)')
    .option('--discard-edits', "undo edits to the CSV's Deployments, which restarts them")
    .action(action('convert'));
  addExamples(addRegistryFlags(addCommonFlags(command)), {
    'Move to a ClusterExtension': 'convert my-operator --to v1 -n operators',
    'The same, through Git': 'convert my-operator --to v1 -n operators --dry-run > extension.yaml',
    'Go back': 'convert my-operator --to v0',
  });
}
