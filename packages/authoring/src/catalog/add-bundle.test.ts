import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadCatalog, validateCatalog } from '@olm-ts/catalog';
import { bundleFiles, directoryWith, widgetCsv } from '@olm-ts/testing/bundle-files';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addBundle } from './add-bundle.ts';
import { addEntry } from './add-entry.ts';
import { catalogDockerfile } from './dockerfile.ts';

function widget(version, spec = {}) {
  const csv = widgetCsv({ version, ...spec });
  csv.metadata.name = `widget.v${version}`;
  return directoryWith(bundleFiles({ 'manifests/csv.yaml': csv }));
}

async function edgesOf(directory) {
  const catalog = await loadCatalog(directory);
  await catalog.close();
  return catalog.entries.map(({ name, replaces }) => `${replaces ?? ''} > ${name}`).sort();
}

test('in whatever order versions come, each replaces the one before it', () => {
  const orders = fc.uniqueArray(fc.nat(30), { minLength: 1 });
  const property = fc.property(orders, (numbers) => {
    const rank = (number) => ({
      major: BigInt(number),
      minor: 0n,
      patch: 0n,
      prerelease: [],
      build: [],
      release: '',
    });
    const ranks = new Map(numbers.map((number) => [`v${number}`, rank(number)]));
    const entries = numbers.reduce(
      (all, number) => addEntry(all, { name: `v${number}` }, ranks),
      [],
    );
    const names = numbers.toSorted((a, b) => a - b).map((number) => `v${number}`);
    for (const { name, replaces } of entries) expect(replaces).toBe(names[names.indexOf(name) - 1]);
  });
  fc.assert(property, { seed: 1 });
});

test('makes a catalog from nothing, and a repeat changes nothing', async () => {
  const directory = join(await directoryWith({}), 'catalog');
  await addBundle(directory, await widget('1.0.0'));
  await addBundle(directory, await widget('1.1.0'));
  expect((await addBundle(directory, await widget('1.1.0'))).written).toEqual([]);
  await addBundle(directory, await widget('1.2.0', { skips: ['widget.v1.1.0'] }));
  expect(await validateCatalog(directory)).toEqual([]);
  expect(await edgesOf(directory)).toEqual([
    ' > widget.v1.0.0',
    'widget.v1.0.0 > widget.v1.1.0',
    'widget.v1.0.0 > widget.v1.2.0',
  ]);
});

test('refuses a second head, and other content under one name, and writes nothing', async () => {
  const directory = await directoryWith({});
  const { written } = await addBundle(directory, await widget('1.0.0'));
  const before = await readFile(written[0], 'utf8');
  await expect(
    addBundle(directory, await widget('2.0.0', { replaces: 'widget.v0.1.0' })),
  ).rejects.toThrow('several heads');
  const rebuilt = await widget('1.0.0', { displayName: 'Other' });
  await expect(addBundle(directory, rebuilt)).rejects.toMatchObject({ code: 'ALREADY_EXISTS' });
  expect(await readFile(written[0], 'utf8')).toBe(before);

  await addBundle(directory, rebuilt, { overwrite: true });
  expect((await addBundle(directory, rebuilt)).written).toEqual([]);
  expect(await validateCatalog(directory)).toEqual([]);
});

const OLD = {
  schema: 'olm.bundle',
  package: 'widget',
  name: 'old',
  image: 'r.test/old:1',
  properties: [{ type: 'olm.package', value: { packageName: 'widget', version: '0.1.0' } }],
};

test.each([
  [
    'yaml',
    '# Ours\n---\nschema: olm.package\nname: widget\n---\nschema: olm.channel\npackage: widget\nname: stable\nowner: us\nentries:\n  - name: old # The first\n',
    ['# Ours\n', '  - name: old # The first\n', 'owner: us'],
  ],
  [
    'json',
    '{"schema":"olm.package","name":"widget"}{"schema":"olm.channel","package":"widget","name":"stable","owner":"us","entries":[{"name":"old"}]}',
    ['"owner": "us"'],
  ],
])('keeps what people wrote in %s', async (extension, text, kept) => {
  const directory = await directoryWith({
    [`index.${extension}`]: text,
    'bundles.json': JSON.stringify(OLD),
  });
  await addBundle(directory, await widget('1.0.0'));
  const after = await readFile(join(directory, `index.${extension}`), 'utf8');
  for (const part of kept) expect(after).toContain(part);
  expect(await edgesOf(directory)).toEqual([' > old', 'old > widget.v1.0.0']);
});

test('a Dockerfile runs opm unless it starts from scratch', () => {
  expect(catalogDockerfile('c')).toContain('CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]');
  const text = catalogDockerfile('c', { baseImage: 'scratch', labels: { note: 'a\nRUN $b' } });
  expect(text).not.toContain('ENTRYPOINT');
  expect(text).toContain('LABEL note="a\\nRUN \\$b"\n');
});
