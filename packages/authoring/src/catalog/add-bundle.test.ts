import { chmod, lstat, readFile, stat, symlink } from 'node:fs/promises';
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
    ['"owner":"us"'],
  ],
  [
    'json',
    '{ "schema": "olm.package", "name": "widget" }\n{ "schema": "own", "id": 12345678901234567890 }\n' +
      '{\n  "schema": "olm.channel", "package": "widget", "name": "stable", "entries": [{"name": "old"}]\n}',
    ['{ "schema": "own", "id": 12345678901234567890 }\n', '\n  "entries": [\n'],
  ],
  [
    'yaml',
    '\uFEFFschema: olm.package\r\nname: widget\r\ndefaultChannel: "" # Soon\r\n---\r\nschema: olm.channel\r\npackage: widget\r\nname: stable\r\n' +
      'since: 2024-01-01T00:00:00Z\r\nid: 12345678901234567890\r\nnone:\r\nentries:\r\n- name: old\r\n',
    [
      'defaultChannel: stable # Soon\r\n',
      'since: 2024-01-01T00:00:00Z\r\nid: 12345678901234567890\r\nnone:\r\n',
      '  replaces: old\r\n',
    ],
  ],
  [
    'yaml',
    '{schema: olm.package, name: widget, defaultChannel: stable} # Ours\n---\n{schema: olm.channel, package: widget, name: stable, entries: [{name: old}]}\n',
    ['defaultChannel: stable} # Ours\n'],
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

const channelWith = (entries) =>
  `schema: olm.package\nname: widget\n---\nschema: olm.channel\npackage: widget\nname: stable\n${entries}\n`;

test.each(['Entries: [{name: old}]', 'first: &first [{name: old}]\nentries: *first'])(
  'leaves a file as it is if it cannot edit %j',
  async (entries) => {
    const text = channelWith(entries);
    const directory = await directoryWith({ 'a.yaml': text, 'b.json': JSON.stringify(OLD) });
    await expect(addBundle(directory, await widget('1.0.0'))).rejects.toThrow(
      /olm.channel stable in .*a.yaml/,
    );
    expect(await readFile(join(directory, 'a.yaml'), 'utf8')).toBe(text);
  },
);

test('writes through a link, keeps the mode, and quotes a name that looks like a number', async () => {
  const root = await directoryWith({
    'shared.yaml': 'schema: olm.package\nname: widget\n',
    'catalog/.indexignore': '',
  });
  const [target, link] = [join(root, 'shared.yaml'), join(root, 'catalog/index.yaml')];
  await chmod(target, 0o600);
  await symlink(target, link);
  await addBundle(join(root, 'catalog'), await widget('1.0.0'), { channels: ['4.10'] });
  expect((await lstat(link)).isSymbolicLink()).toBe(true);
  expect((await stat(target)).mode & 0o777).toBe(0o600);
  expect(await readFile(target, 'utf8')).toContain('defaultChannel: "4.10"\n');
});

test('a Dockerfile runs opm unless it starts from scratch', () => {
  expect(catalogDockerfile('c')).toContain('CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]');
  const text = catalogDockerfile('c', { baseImage: 'scratch', labels: { note: 'a\nRUN $b' } });
  expect(text).not.toContain('ENTRYPOINT');
  expect(text).toContain('LABEL note="a\\nRUN \\$b"\n');
});
