import type { Command } from 'commander';
import { runOnCluster } from '../cluster.ts';
import {
  addClusterFlags,
  addExamples,
  addRegistryFlags,
  outputOption,
  pullOptionsOf,
  timeoutOption,
  type CommonFlags,
  type RegistryFlags,
} from '../flags.ts';

interface PermissionsFlags extends CommonFlags, RegistryFlags {
  catalog?: string[];
  catalogNamespace?: string;
  serviceAccount?: string;
  installMode?: string;
}

export function addPermissionsCommand(program: Command): void {
  const command = program
    .command('permissions')
    .description("print the RBAC that an OperatorGroup's ServiceAccount needs to install a package")
    .argument('<package>', 'package[/channel][@version], or a bundle')
    .option('-n, --namespace <name>', "namespace (default: the context's)")
    .option('--service-account <name>', "account to bind (default: the OperatorGroup's)")
    .option('--install-mode <mode>', 'as for "bundle", if the namespace has no OperatorGroup yet')
    .option('-c, --catalog <source...>', "catalog directory or image (default: the cluster's)")
    .option('--catalog-namespace <name>', 'namespace of the global CatalogSources (default: olm)')
    .addOption(outputOption(['yaml', 'json']))
    .addOption(timeoutOption())
    .action(printPermissions);
  addExamples(addRegistryFlags(addClusterFlags(command)), {
    'Review the rights, then grant them': 'permissions etcd -n team-a > rbac.yaml',
    'For one version of a local catalog': 'permissions etcd@0.9.4 -n team-a -c ./catalog',
  });
}

async function printPermissions(target: string, flags: PermissionsFlags): Promise<void> {
  const { permissionsFor } = await import('@olm-ts/run-bundle/inspect');
  const { printDocument } = await import('../terminal/documents.ts');
  const { catalog: catalogs, catalogNamespace, serviceAccount, installMode } = flags;
  const options = { catalogs, catalogNamespace, serviceAccount, installMode };
  const { objects } = await runOnCluster(flags, (task) =>
    permissionsFor(target, { ...task, ...options, pull: pullOptionsOf(flags) }),
  );
  if (flags.output === 'json')
    printDocument({ apiVersion: 'v1', kind: 'List', items: objects }, 'json');
  else for (const object of objects) printDocument(object, 'yaml');
}
