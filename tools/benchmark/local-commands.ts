// The commands that need no cluster of their own.
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { kinds, typeMeta } from '@olm-ts/api';
import { formatDocument } from '@olm-ts/catalog';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import type { CommandBench } from './command-bench.ts';
import { freshDirectory, generateCrd, numbered, pushOperators, withRegistry } from './inputs.ts';

/** Those whose input has no size. */
export async function timeFixedCommands(bench: CommandBench): Promise<void> {
  await bench.time('--help');
  await bench.time('completion', 'bash');
  await bench.time('init', 'website');
  await bench.time('catalog init', 'website');
}

export async function timeBundleCommands(bench: CommandBench, first: string, second: string) {
  await bench.time('validate', first);
  await bench.time('validate --select-optional suite=operatorframework', first);
  await bench.time('bundle --dry-run', first);
  await bench.time('bundle --sandbox', first);
  await bench.time('test', second, '--from', first);
  await withRegistry(({ host }) =>
    bench.time('push, a bundle', first, `${host}/a:1`, '--use-http'),
  );
}

export async function timeGenerate(bench: CommandBench): Promise<void> {
  const input = freshDirectory();
  const labels = { app: 'a' };
  const containers = [{ name: 'a', image: 'registry.example/a:1' }];
  const deployment = {
    ...typeMeta(kinds.Deployment),
    metadata: { name: 'a' },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
  const crds = numbered('g', 4 * bench.scale).map((each) =>
    generateCrd(`${each}.example.com`, 300),
  );
  const documents = [deployment, ...crds].map((each) => formatDocument(each, 'yaml'));
  await writeFile(join(input, 'all.yaml'), documents.join(''));
  await bench.time('generate bundle', '--input-dir', input, '--package', 'a', '--version', '1.0.0');
}

export const CATALOG_COMMANDS = [
  'validate',
  'render',
  'serve',
  'search',
  'graph',
  'add',
  'dockerfile',
]
  .map((name) => `catalog ${name}`)
  .concat('resolve', 'push');

/** `name` is a package of the catalog, and `bundle` is not in it. */
export async function timeCatalogCommands(
  bench: CommandBench,
  catalog: string,
  name: string,
  bundle: string,
): Promise<void> {
  await bench.time('catalog validate', catalog);
  await bench.time('catalog render', catalog);
  await bench.time('catalog serve --cache-only', catalog);
  await bench.timeCached('catalog search', catalog, name);
  await bench.timeCached('catalog graph', catalog, name);
  await bench.timeCached('resolve', name, '-c', catalog);
  if (!bench.wants('push', 'catalog add', 'catalog dockerfile')) return;

  const copy = join(freshDirectory(), 'catalog');
  await cp(catalog, copy, { recursive: true });
  await withRegistry(({ host }) =>
    bench.time('push, a catalog', copy, `${host}/a:1`, '--base-image', 'scratch', '--use-http'),
  );
  await bench.time('catalog add', copy, bundle, '--overwrite');
  await bench.step('catalog dockerfile', [copy]);
}

/** On ten bundle images at scale 1. Each names an image of its own, and one has as many signatures. */
export async function timeImageCommands(bench: CommandBench): Promise<void> {
  if (!bench.wants('catalog render-template', 'mirror', 'verify')) return;
  await withRegistry(async (registry) => {
    const versions = numbered('0.1.', 10 * bench.scale);
    const { catalog, bundles } = await pushOperators(registry, ['greeter'], versions);
    const directory = freshDirectory();
    const at = (name: string) => join(directory, name);

    const stable = { bundles: bundles.map((image) => ({ image })) };
    await writeFile(at('template.json'), JSON.stringify({ schema: 'olm.semver', stable }));
    await bench.timeCached('catalog render-template', at('template.json'), '--use-http');

    const chosen = [catalog, '--package', 'greeter@*', '--use-http'];
    await bench.time('mirror --dry-run', ...chosen);
    if (bench.wants('mirror')) {
      await bench.repeat(async () => {
        const options = { cwd: freshDirectory() };
        await bench.step('mirror, to a directory', [...chosen, '--to', './disk'], options);
        await withRegistry(({ host }) =>
          bench.step('mirror --from', ['./disk', '--to', `http://${host}`], options),
        );
      });
    }

    const signers = Array.from({ length: bench.scale }, () => keySigner());
    for (const signer of signers) await signImage(registry, catalog, signer);
    await writeFile(at('cosign.pub'), signers.at(-1)?.pem ?? '');
    await bench.time('verify', catalog, '--key', at('cosign.pub'), '--use-http');
  });
}
