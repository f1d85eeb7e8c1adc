import type { Command } from 'commander';
import { addExamples, addRegistryFlags, keyValues, lazyActions, outputOption } from '../flags.ts';

const action = lazyActions(() => import('../authoring/push.ts'));

export function addPushCommand(program: Command): void {
  const command = program
    .command('push')
    .description('Push a bundle or a catalog as an image, with no Docker')
    .argument('<directory>', 'a bundle or a file-based catalog')
    .argument('<image>', 'where to push it, as host/path:tag')
    .option(
      '--base-image <image>',
      "for a catalog: an image with /bin/opm, or scratch (default: opm's)",
    )
    .option('-l, --label <key=value>', 'add a label to the image', keyValues)
    .addOption(outputOption())
    .action(action('push'));
  addRegistryFlags(command);
  addExamples(command, {
    'A bundle': 'push ./bundle registry.example/etcd-bundle:1.0.0',
    'A catalog that any OLM can run': 'push ./catalog registry.example/catalog:latest',
  });
}
