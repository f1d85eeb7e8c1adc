import type { Command } from 'commander';
import { addExamples, addRegistryFlags, keyValues, lazyActions, outputOption } from '../flags.ts';

const action = lazyActions(() => import('../authoring/push.ts'));

export function addPushCommand(program: Command): void {
  const command = program
    .command('push')
    .description('Push a bundle, a catalog or an operator as an image, with no Docker')
    .argument(
      '<directory>',
      'a bundle, a file-based catalog, or an operator that uses controller-kit',
    )
    .argument('<image>', 'where to push it, as host/path:tag')
    .option(
      '--base-image <image>',
      "for a catalog: an image with /bin/opm, or scratch (default: opm's); for an operator: one with node (default: node:24-slim)",
    )
    .option('-l, --label <key=value>', 'add a label to the image', keyValues)
    .addOption(outputOption())
    .action(action('push'));
  addRegistryFlags(command);
  addExamples(command, {
    'An operator': 'push . registry.example/etcd:1.0.0',
    'A bundle': 'push ./bundle registry.example/etcd-bundle:1.0.0',
    'A catalog that any OLM can run': 'push ./catalog registry.example/catalog:latest',
  });
}
