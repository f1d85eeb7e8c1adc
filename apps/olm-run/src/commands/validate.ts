import { delimiter } from 'node:path';
import { Option, type Command } from 'commander';
import {
  addExamples,
  addRegistryFlags,
  commaList,
  keyValues,
  lazyActions,
  outputOption,
} from '../flags.ts';

const action = lazyActions(() => import('../authoring/validate.ts'));

export function addValidateCommand(program: Command): void {
  const command = program
    .command('validate')
    .description('List what is wrong with a bundle')
    .argument('[bundle]', 'directory, archive or image')
    .option(
      '--select-optional <selector>',
      'also run these suites, such as suite=operatorframework',
    )
    .option('--list-optional', 'list the optional suites')
    .option(
      '--optional-values <key=value>',
      'for the suites: k8s-version=1.32',
      (text, earlier?: Record<string, string>) =>
        commaList(text).reduce((all, pair) => keyValues(pair, all), earlier),
    )
    .option(
      '--alpha-select-external <programs>',
      `also run these validators, between "${delimiter}"`,
      (text) => text.split(delimiter),
    )
    .addOption(outputOption(['text', 'json', 'json-alpha1']))
    // Images are always pulled by the built-in client.
    .addOption(
      new Option('-b, --image-builder <tool>').choices(['docker', 'podman', 'none']).hideHelp(),
    )
    .action(action('validate'));
  addRegistryFlags(command);
  addExamples(command, {
    'Check a bundle before it is pushed': 'validate ./bundle',
    'As OperatorHub does': 'validate ./bundle --select-optional suite=operatorframework',
  });
}
