import type { Command } from 'commander';
import {
  addExamples,
  addRegistryFlags,
  collect,
  outputOption,
  pullOptionsOf,
  type OutputFlags,
  type RegistryFlags,
} from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult, printWarning } from '../terminal/output.ts';
import { formatPreview } from '../terminal/preview.ts';

interface ResolveFlags extends OutputFlags, RegistryFlags {
  namespace?: string;
  catalog: string[];
  filename?: string[];
  installed?: string[];
  why?: boolean;
  cache?: boolean;
}

export function addResolveCommand(program: Command): void {
  const command = program
    .command('resolve')
    .description(
      'Show what Subscriptions and ClusterExtensions would install and upgrade to, with no cluster',
    )
    .argument('[subscriptions...]', 'each package[/channel][@version or range]')
    .requiredOption(
      '-c, --catalog <[name=]source>',
      'catalog directory or image; repeat, best first',
      collect,
    )
    .option(
      '-f, --filename <file>',
      'YAML of Subscriptions, installed CSVs and ClusterExtensions; repeatable',
      collect,
    )
    .option(
      '--installed <bundle>',
      'bundle name or package@version that runs now; repeatable',
      collect,
    )
    .option('-n, --namespace <name>', 'namespace of the arguments, and of objects that name none')
    .option('--why', 'say why each bundle is chosen')
    .option('--no-cache', 'read each catalog anew, and keep none')
    .addOption(outputOption())
    .action(runResolve);
  addRegistryFlags(command);
  addExamples(command, {
    'What would be installed, and why': 'resolve etcd/alpha -c ./catalog --why',
    'Every upgrade from a version': 'resolve etcd -c ./catalog --installed etcd@0.9.0',
    'Check Subscriptions before they are merged': 'resolve -f subscriptions.yaml -c ./catalog',
  });
}

async function runResolve(subscriptions: string[], flags: ResolveFlags): Promise<void> {
  const { previewResolution } = await import('@olm-ts/run-bundle/preview');
  const { withCatalogCache } = await import('../catalog/catalog-cache.ts');
  const preview = await withCatalogCache(flags, (options) =>
    previewResolution({
      ...options,
      ...pullOptionsOf(flags),
      subscriptions,
      catalogs: flags.catalog,
      files: flags.filename,
      installed: flags.installed,
      namespace: flags.namespace,
      signal: interruptSignal(),
    }),
  );
  for (const warning of preview.warnings) printWarning(warning);
  printResult(flags, preview, () => formatPreview(preview, flags));
  if (!preview.ok) process.exitCode = 1;
}
