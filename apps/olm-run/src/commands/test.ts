import type { Command } from 'commander';
import {
  addExamples,
  addRegistryFlags,
  lazyActions,
  outputOption,
  timeoutOption,
} from '../flags.ts';

const action = lazyActions(() => import('../authoring/test-bundle.ts'));
const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export function addTestCommand(program: Command): void {
  const timeout = timeoutOption();
  timeout.description = 'limit for each install and each upgrade';
  const command = program
    .command('test')
    .description('Try a bundle, and each upgrade to it, in a sandbox')
    .argument('<bundle>', 'directory, archive or image')
    .option('--from <source>', 'an older bundle, or a catalog whose edges to follow', repeated)
    .option('--crds <path>', 'file or directory of CRDs that the cluster should have', repeated)
    .option('--apply <path>', 'file or directory of objects to store before each upgrade', repeated)
    .option('--install-mode <mode>', 'as for the bundle command')
    .option('-n, --namespace <name>', 'namespace to install in', 'operators')
    .option('--index-image <catalog>', 'catalog with the dependencies (default: that of --from)')
    .addOption(outputOption(['text', 'json', 'junit']))
    .addOption(timeout)
    .action(action('testUpgrades'));
  addRegistryFlags(command);
  addExamples(command, { 'Before a release': 'test ./bundle --from ./catalog' });
}
