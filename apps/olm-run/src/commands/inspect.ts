import type { Command } from 'commander';
import { addCommonFlags, addExamples, addRegistryFlags, lazyActions } from '../flags.ts';

const action = lazyActions(() => import('../inspect/actions.ts'));

/** `list`, `explain`, `diff` and `approve`, which work on any OLM's installs, and `rollback`. */
export function addInspectCommands(program: Command): void {
  const list = program
    .command('list')
    .description('show operators, their health and pending upgrades')
    .option('-A, --all-namespaces', 'list the whole cluster')
    .option('--protected-namespace <name...>', 'where copied CSVs stay while copying is disabled')
    .action(action('list'));
  addExamples(addCommonFlags(list), {
    'Which operators serve my namespace?': 'list -n team-a',
    'Everything, for a script': 'list -A -o json',
  });

  const explain = program
    .command('explain')
    .description('say what blocks an install, and the way out')
    .argument('[name]', 'Subscription, ClusterExtension or package')
    .option('-A, --all-namespaces', 'explain all that is not ready, in the whole cluster')
    .action(action('explain'));
  addExamples(addCommonFlags(explain), {
    'Why is it stuck?': 'explain my-operator -n operators',
    'What is stuck anywhere?': 'explain -A',
  });

  const diff = program
    .command('diff')
    .description('show the powers, CRDs, images and objects that an upgrade changes')
    .argument(
      '<target>',
      'waiting InstallPlan, its Subscription or package; a ClusterExtension; or a bundle',
    )
    .option('--all', 'show every changed field, with its whole value')
    .action(action('diff'));
  addExamples(addRegistryFlags(addCommonFlags(diff)), {
    'Review the upgrade that waits for approval': 'diff my-operator -n operators',
    'Compare a bundle with what is installed': 'diff ./bundle -n demo',
  });

  const approve = program
    .command('approve')
    .description('approve a waiting upgrade, and show what it changes')
    .argument('<name>', 'InstallPlan, Subscription, ClusterExtension or package')
    .option('--all', 'show every changed field, with its whole value')
    .action(action('approve'));
  addExamples(addRegistryFlags(addCommonFlags(approve)), {
    'Let the upgrade go ahead': 'approve my-operator -n operators',
  });

  const rollback = program
    .command('rollback')
    .description('return an operator to an older version, if its custom resources survive that')
    .argument('<name>', 'Subscription or package')
    .option(
      '--to <version>',
      'exact version (default: the one that the installed version replaced)',
    )
    .action(action('rollback'));
  addExamples(addCommonFlags(rollback), {
    'Undo the last upgrade': 'rollback my-operator -n operators',
    'Go further back': 'rollback my-operator --to 1.2.0 -n operators',
  });
}
