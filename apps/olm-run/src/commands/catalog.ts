import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  addExamples,
  addRegistryFlags,
  commaList,
  keyValues,
  lazyActions,
  outputOption,
} from '../flags.ts';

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
const authoring = lazyActions(() => import('../authoring/catalog.ts'));

export function addCatalogCommand(program: Command): void {
  const catalog = program
    .command('catalog')
    .description('Write, render, validate, serve and browse file-based catalogs');
  addInit(catalog);
  addDockerfile(catalog);
  for (const add of [
    addAdd,
    addRender,
    addRenderTemplate,
    addValidate,
    addServe,
    addSearch,
    addGraph,
  ]) {
    addRegistryFlags(add(catalog));
  }
}

function addRenderFlags(command: Command): Command {
  return command
    .addOption(new Option('--migrate', 'apply all migrations').conflicts('migrateLevel'))
    .addOption(
      new Option('--migrate-level <level>', 'the last migration to apply').choices(MIGRATE_LEVELS),
    )
    .option(
      '--alpha-image-ref-template <template>',
      'image of a bundle directory, with {{.Package}}, {{.Name}} and {{.Version}}',
    )
    .option('--no-cache', 'pull every bundle image, and keep none');
}

function addInit(catalog: Command): void {
  catalog
    .command('init')
    .description('Print the olm.package that declares a package')
    .argument('<package>', 'name of the package')
    .option('-c, --default-channel <name>', 'the channel of Subscriptions that name none')
    .option('-d, --description <file>', "the package's README")
    .option('-i, --icon <file>', "the package's icon")
    .addOption(outputOption(['json', 'yaml']))
    .action(authoring('init'));
}

function addAdd(catalog: Command): Command {
  const command = catalog
    .command('add')
    .description('Add a bundle to a catalog, with its upgrade edge')
    .argument('<catalog>', 'directory of the catalog, which is made if need be')
    .argument('<bundle>', 'image of the bundle, or a directory to hold inline')
    .option('-c, --channel <names>', "channels, between commas (default: the bundle's)", commaList)
    .option('--replaces <bundle>', "(default: the CSV's, or else the version before it)")
    .option('--skips <bundles>', "(default: the CSV's)", commaList)
    .option('--skip-range <range>', "(default: the CSV's)")
    .option('--overwrite', 'replace a bundle of the same name')
    .addOption(outputOption())
    .action(authoring('add'));
  return addExamples(addRenderFlags(command), {
    'Release a version':
      'catalog add ./catalog registry.example/etcd-bundle:1.1.0 --channel stable',
  });
}

function addRenderTemplate(catalog: Command): Command {
  const command = catalog
    .command('render-template')
    .description('Print the catalog that a template describes')
    .argument('[type]', "basic, semver or substitutes (default: by the template's schema)")
    .argument('[file]', 'the template (default: standard input)')
    .addOption(outputOption(['json', 'yaml']))
    .action(authoring('renderTemplate'));
  return addExamples(addRenderFlags(command), {
    'Render a template': 'catalog render-template template.yaml -o yaml > catalog/etcd.yaml',
  });
}

function addDockerfile(catalog: Command): void {
  catalog
    .command('dockerfile')
    .description("Write <catalog>.Dockerfile, for an image that holds opm's cache")
    .argument('<catalog>', 'directory of the catalog')
    .option('-i, --base-image <image>', "image to build on, or scratch (default: opm's)")
    .option('-b, --builder-image <image>', "image that builds the cache (default: opm's)")
    .option('-l, --extra-labels <key=value>', 'add a label to the image', keyValues)
    .action(authoring('dockerfile'));
}

function addRender(catalog: Command): Command {
  const command = catalog
    .command('render')
    .description('Print catalogs and bundles as the objects of a file-based catalog')
    .argument('<sources...>', 'directories or images of catalogs and bundles')
    .addOption(outputOption(['json', 'yaml']))
    .action(action('render'));
  return addExamples(addRenderFlags(command), {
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
    .option('--host <address>', 'address to listen on (default: localhost, or all in a container)')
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
    .option('--no-cache', 'read the catalog anew, and do not keep it')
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
    .option('--no-cache', 'read the catalog anew, and do not keep it')
    .action(action('graph'));
  return addExamples(command, {
    'A diagram for a README': 'catalog graph ./catalog etcd --channel alpha -o mermaid',
  });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}
