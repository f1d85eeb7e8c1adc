import { parseReference } from '@olm-ts/oci';
import { Command, Option } from 'commander';
import { BASE_IMAGE, chooseBase, pushController, pushLocalNode } from './build-image.ts';

interface Flags {
  base?: string;
  localNode?: boolean;
  insecure?: boolean;
}

const program = new Command('npm run image --')
  .description("Builds the controller's image for amd64 and arm64 and pushes it, with no daemon.")
  .argument('<reference>', 'where to push it')
  .option(
    '--base <reference>',
    `image with /usr/local/bin/node (default: ${BASE_IMAGE}, or the local Node if that cannot be pulled)`,
  )
  .addOption(
    new Option('--local-node', "build on this machine's Node, and pull nothing").conflicts('base'),
  )
  .option('--insecure', 'let the registry pushed to use plain HTTP or any certificate');

async function push(reference: string, flags: Flags): Promise<void> {
  const { registry } = parseReference(reference);
  const options = { insecureRegistries: flags.insecure ? [registry] : [] };
  const warn = ({ message }: Error) =>
    console.error(`${message}\nBuilding on the local Node instead.`);
  const base = flags.localNode
    ? await pushLocalNode(reference, options)
    : (flags.base ?? (await chooseBase(BASE_IMAGE, reference, options, warn)));
  const { digest, architectures } = await pushController(reference, base, options);
  if (architectures.length === 1)
    console.error(`Like its base, this image runs only on ${architectures[0]} nodes.`);
  console.log(`${reference}@${digest}`);
}

await program
  .action(push)
  .parseAsync()
  .catch((error: unknown) => program.error((error as Error).message));
