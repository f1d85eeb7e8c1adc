import { Option, type Command } from 'commander';
import { addExamples, addRegistryFlags, commaList, lazyActions, outputOption } from '../flags.ts';

const action = lazyActions(() => import('../authoring/generate.ts'));

export function addGenerateCommand(program: Command): void {
  const command = program
    .command('generate')
    .description('Generate a bundle')
    .command('bundle')
    .description(
      'Make a bundle of a controller-kit operator, or of manifests from standard input or a directory',
    )
    .argument('[operator]', 'the directory of an operator that uses controller-kit')
    .option('--image <image>', "that operator's image")
    .option('--input-dir <directory>', 'read the manifests from here')
    .addOption(new Option('--deploy-dir <directory>', 'old spelling of --input-dir').hideHelp())
    .option('--crds-dir <directory>', 'also read CRDs and their examples from here')
    .option('--package <name>', "name of the package (default: PROJECT's projectName)")
    .option('-v, --version <version>', "semantic version (default: the base CSV's)")
    .option('--channels <names>', 'channels, between commas (default: alpha)', commaList)
    .option('--default-channel <name>', "the package's default channel")
    .option('--kustomize-dir <directory>', 'holds the base CSV in bases/', 'config/manifests')
    .option(
      '--extra-service-accounts <names>',
      'other accounts whose rights go in the CSV',
      commaList,
    )
    .option('--use-image-digests', 'replace the tags of images with their digests')
    .option('--output-dir <directory>', 'where to write the bundle', 'bundle')
    .addOption(
      new Option('--stdout', 'print the manifests instead').conflicts(['outputDir', 'output']),
    )
    .option('--manifests', 'write only the manifests')
    .option('--metadata', 'write only the metadata and bundle.Dockerfile')
    .addOption(new Option('--overwrite').default(true).hideHelp())
    .option('--no-overwrite', 'keep the metadata and bundle.Dockerfile if they exist')
    .option('-q, --quiet', 'print only warnings')
    .addOption(outputOption())
    .action(action('generate'));
  addRegistryFlags(command);
  addExamples(command, {
    'From an operator': 'generate bundle . --image registry.example/etcd:1.0.0',
    'From plain manifests': 'generate bundle --input-dir deploy --package etcd --version 1.0.0',
  });
}
