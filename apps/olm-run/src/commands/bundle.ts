import { Option, type Command } from 'commander';
import { addCommonFlags, addExamples, addRegistryFlags, lazyActions } from '../flags.ts';

const PULL_POLICIES = ['Always', 'IfNotPresent', 'Never'];

const action = lazyActions(() => import('../bundle/actions.ts'));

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
    .action(action('install'));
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
    .action(action('upgrade'));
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
    .action(action('cleanup'));
  addExamples(addCommonFlags(command), {
    'Remove the operator and keep its data': 'cleanup my-operator -n demo',
    'Remove its CRDs and custom resources too': 'cleanup my-operator -n demo --delete-crds',
  });
}

function olmOption(): Option {
  const description = 'which OLM the cluster has (default: detected)';
  return new Option('--olm <kind>', description).choices(['olm-ts', 'upstream', 'none']);
}

/** What `bundle` and `bundle-upgrade` share. The names are operator-sdk's. */
function addRunFlags(command: Command): Command {
  const accepted = (flags: string) => new Option(flags).hideHelp();
  command
    .option('--index-image <catalog>', 'catalog image or directory that holds the dependencies')
    .option(
      '--force',
      'remove the installed version and install afresh, if it cannot be upgraded or kept',
    );
  addRegistryFlags(addCommonFlags(command)).addOption(olmOption());
  return (
    command
      .optionsGroup('For the catalog pod that upstream OLM needs:')
      .option('--opm-image <image>', 'image that serves the catalog')
      .option('--decompression-image <image>', 'image with sh, cat and gzip')
      .addOption(
        new Option('--image-pull-policy <policy>', 'pull policy of both').choices(PULL_POLICIES),
      )
      .option(
        '--pull-secret-name <secret>',
        'pull secret for both, also added to the CatalogSource',
      )
      .option('--service-account <name>', 'ServiceAccount of the pod')
      // The pod is always restricted, and the other two concern only SQLite indexes.
      .addOption(accepted('--security-context-config <mode>').choices(['legacy', 'restricted']))
      .addOption(accepted('--ca-secret-name <secret>'))
      .addOption(accepted('--mode <mode>'))
  );
}
