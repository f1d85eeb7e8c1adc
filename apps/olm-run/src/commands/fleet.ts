import { InvalidArgumentError, type Command } from 'commander';
import {
  addClusterFlags,
  addCommonFlags,
  addExamples,
  addRegistryFlags,
  collect,
  commaList,
  lazyActions,
  outputOption,
  timeoutOption,
} from '../flags.ts';

const packages = lazyActions(() => import('../fleet/packages.ts'));
const fleet = lazyActions(() => import('../fleet/report.ts'));

/** `install` and `uninstall`, for operators from catalogs. */
export function addPackageCommands(program: Command): void {
  const install = program
    .command('install')
    .description("install an operator from the cluster's catalogs, and wait until it runs")
    .argument('<package>', 'package[/channel][@version]')
    .option('--source <catalog>', 'CatalogSource, as name or namespace/name')
    .option('--catalog-namespace <name>', 'namespace of the global CatalogSources (default: olm)')
    .option('--install-mode <mode>', 'as for "bundle"')
    .option('--create-namespace', 'create the namespaces if they are missing')
    .option('--manual', 'let later upgrades wait for approval')
    .action(packages('install'));
  addExamples(addRegistryFlags(addCommonFlags(install), { verifies: false }), {
    'Follow the default channel': 'install etcd -n etcd --create-namespace',
    'Stay within 1.x of a channel': 'install my-operator/stable@1.x -n operators',
  });

  const uninstall = program
    .command('uninstall')
    .description('remove an operator, and the dependencies that nothing else needs')
    .argument('<package>', 'package or Subscription')
    .option('--delete-resources', 'first delete its custom resources, after asking')
    .option('-y, --yes', 'do not ask')
    .option('--keep-dependencies', 'leave what was installed for it')
    .action(packages('uninstall'));
  addExamples(addCommonFlags(uninstall), {
    'Remove the operator and keep its data': 'uninstall etcd -n etcd',
    'Remove its custom resources too': 'uninstall etcd -n etcd --delete-resources',
  });
}

function notEmpty(text: string, earlier: string[] = []): string[] {
  if (commaList(text).length === 0) throw new InvalidArgumentError('Name a finding, or "any".');
  return commaList(text, earlier);
}

/** `report` and `gather`, which only read. */
export function addFleetCommands(program: Command): void {
  const report = program
    .command('report')
    .description('show what is failing, held, outdated, deprecated, orphaned or over-privileged')
    .option('--kubernetes <version>', 'also say what an upgrade to this version would break')
    .option('--fail-on <findings>', 'exit with 1 on these, between commas, or on "any"', notEmpty)
    .option('--kubeconfig <file>', 'kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'kubeconfig context; repeat it for several clusters', collect)
    .option('--no-cache', 'do not keep the catalogs that are read from this machine')
    .addOption(outputOption(['text', 'json', 'html']))
    .addOption(timeoutOption())
    .action(fleet('report'));
  addExamples(addRegistryFlags(report), {
    'One page for two clusters': 'report --context staging --context prod -o html > report.html',
    'Stop a pipeline that would break an operator': 'report --kubernetes 1.36 --fail-on kubernetes',
  });

  const gather = program
    .command('gather')
    .description('write one archive for a support case, with no Secret or credential in it')
    .argument('[file]', 'archive to write (default: olm-gather-<time>.tar.gz)')
    .addOption(outputOption())
    .addOption(timeoutOption())
    .action(fleet('gather'));
  addExamples(addClusterFlags(gather), { 'Collect what support needs': 'gather case.tar.gz' });
}
