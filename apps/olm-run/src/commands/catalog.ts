import { InvalidArgumentError, Option, type Command } from 'commander';
import { addExamples, addRegistryFlags, lazyActions, outputOption } from '../flags.ts';

const CATALOG = ['<catalog>', 'directory or image of a file-based catalog'] as const;

// Loading needs no cache. These are accepted so that command lines written for opm still work.
const IGNORED_BY_SERVE = [
  '--cache-dir <directory>',
  '--cache-enforce-integrity',
  '--cache-enforce-integrity=true',
  '--cache-enforce-integrity=false',
  '--debug',
  '--pprof-addr <address>',
  '--pprof-capture-profiles',
];

const MIGRATE_LEVELS = ['none', 'bundle-object-to-csv-metadata', 'all'];

const action = lazyActions(() => import('../catalog/inspect.ts'));

export function addCatalogCommand(program: Command): void {
  const catalog = program
    .command('catalog')
    .description('Render, validate, serve and browse file-based catalogs');
  for (const add of [addRender, addValidate, addServe, addSearch, addGraph]) {
    addRegistryFlags(add(catalog));
  }
}

function addRender(catalog: Command): Command {
  const command = catalog
    .command('render')
    .description('Print catalogs and bundles as the objects of a file-based catalog')
    .argument('<sources...>', 'directories or images of catalogs and bundles')
    .addOption(outputOption(['json', 'yaml']))
    .addOption(new Option('--migrate', 'apply all migrations').conflicts('migrateLevel'))
    .addOption(
      new Option('--migrate-level <level>', 'the last migration to apply').choices(MIGRATE_LEVELS),
    )
    .option(
      '--alpha-image-ref-template <template>',
      'image of a bundle directory, with {{.Package}}, {{.Name}} and {{.Version}}',
    )
    .action(action('render'));
  return addExamples(command, {
    'Add a bundle to a catalog':
      'catalog render registry.example/etcd-bundle:1.0 >> catalog/etcd.json',
  });
}

function addValidate(catalog: Command): Command {
  return catalog
    .command('validate')
    .description('List what is wrong with a catalog, by file and line')
    .argument(...CATALOG)
    .addOption(outputOption(['text', 'json', 'yaml']))
    .action(action('validate'));
}

function addServe(catalog: Command): Command {
  const command = catalog
    .command('serve')
    .description('Serve a catalog over the registry gRPC API')
    .argument(...CATALOG)
    .option('-p, --port <number>', 'port to listen on', parsePort, 50051)
    .option('--host <address>', 'address to listen on (default: all interfaces)')
    .option(
      '-t, --termination-log <file>',
      'also write a fatal error here (default in a pod: /dev/termination-log)',
    )
    .option('--cache-only', 'check that the catalog loads, and exit');
  for (const flags of IGNORED_BY_SERVE) command.addOption(new Option(flags).hideHelp());
  return command.action(async (source: string) => {
    const { serve } = await import('../catalog/serve.ts');
    await serve(source, command.opts());
  });
}

function addSearch(catalog: Command): Command {
  const command = catalog
    .command('search')
    .description('Find packages by name, keyword, API, provider or summary')
    .argument(...CATALOG)
    .argument('[words...]', 'all must match; none lists every package')
    .addOption(outputOption())
    .action(action('search'));
  return addExamples(command, { 'Find database operators': 'catalog search ./catalog postgres' });
}

function addGraph(catalog: Command): Command {
  const command = catalog
    .command('graph')
    .description("Show a channel's upgrade graph")
    .argument(...CATALOG)
    .argument('<package>', 'name of the package')
    .option('--channel <name>', "channel (default: the package's default)")
    .addOption(outputOption(['text', 'mermaid', 'json']))
    .action(action('graph'));
  return addExamples(command, {
    'A diagram for a README': 'catalog graph ./catalog etcd --channel alpha -o mermaid',
  });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}
