import { Option, type Command } from 'commander';
import {
  addRunFlags,
  olmOption,
  type BundleFlags,
  type CleanupFlags,
  type RunFlags,
} from '../bundle/flags.ts';
import { addCommonFlags, addExamples } from '../flags.ts';

const actions = () => import('../bundle/actions.ts');

export function addBundleCommand(program: Command): void {
  const command = program
    .command('bundle')
    .summary('install an operator bundle')
    .description(
      "Installs a bundle through the cluster's OLM, or by itself if the cluster has none, and " +
        'waits until the operator runs. It is safe to repeat.',
    )
    .argument('<bundle>', 'image, directory or archive')
    .option(
      '--install-mode <mode>',
      'AllNamespaces, OwnNamespace, SingleNamespace=<a> or MultiNamespace=<a>,<b>',
    )
    .option('--create-namespace', 'create the namespaces if they are missing')
    .addOption(
      new Option('--sandbox', 'install on a throwaway control plane with simulated pods').conflicts(
        ['kubeconfig', 'context', 'olm'],
      ),
    )
    .addOption(new Option('--keep', 'leave the sandbox up until Ctrl-C').implies({ sandbox: true }))
    .option('--watch', 'reinstall whenever the directory is saved')
    .addOption(
      new Option('--dry-run', 'print the manifests; needs no cluster').conflicts([
        'sandbox',
        'keep',
        'watch',
      ]),
    )
    .action(async (source: string, flags: BundleFlags) =>
      (await actions()).installAction(source, flags),
    );
  addExamples(addRunFlags(command), {
    'Try a bundle with no cluster': 'bundle ./bundle --sandbox',
    'Install an image in a new namespace':
      'bundle registry.example/my-bundle:v1 -n demo --create-namespace',
    'Bring the dependencies along': 'bundle ./bundle --index-image registry.example/catalog:latest',
    'Reinstall on every save': 'bundle ./bundle --watch',
  });
}

export function addBundleUpgradeCommand(program: Command): void {
  const command = program
    .command('bundle-upgrade')
    .summary('upgrade an installed operator to a bundle')
    .description(
      "Upgrades the operator of the bundle's package, whatever channels and edges the bundle declares.",
    )
    .argument('<bundle>', 'image, directory or archive')
    .action(async (source: string, flags: RunFlags) =>
      (await actions()).upgradeAction(source, flags),
    );
  addExamples(addRunFlags(command), {
    'Upgrade the operator in namespace demo':
      'bundle-upgrade registry.example/my-bundle:v2 -n demo',
  });
}

export function addCleanupCommand(program: Command): void {
  const command = program
    .command('cleanup')
    .summary('remove what a run of a bundle made')
    .description(
      'Removes what "olm-run bundle" made for a package. CRDs and custom resources stay unless you ask.',
    )
    .argument('<package>', "the bundle's package")
    .option('--delete-crds', 'also delete its CRDs, and with them all their custom resources')
    .option(
      '--delete-operator-groups',
      'also delete an unused OperatorGroup that operator-sdk made',
    )
    .addOption(
      new Option('--delete-all', 'both of the above').implies({
        deleteCrds: true,
        deleteOperatorGroups: true,
      }),
    )
    .addOption(olmOption())
    .addOption(new Option('--service-account <name>').hideHelp())
    .action(async (name: string, flags: CleanupFlags) =>
      (await actions()).cleanupAction(name, flags),
    );
  addExamples(addCommonFlags(command), {
    'Remove the operator and keep its data': 'cleanup my-operator -n demo',
    'Remove its CRDs and custom resources too': 'cleanup my-operator -n demo --delete-crds',
  });
}
