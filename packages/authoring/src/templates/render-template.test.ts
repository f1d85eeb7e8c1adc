import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DigestCache } from '@olm-ts/oci';
import { bundleFiles, directoryWith, widgetCsv } from '@olm-ts/testing/bundle-files';
import { startRegistry } from '@olm-ts/testing/registry';
import { expect, onTestFinished, test } from 'vitest';
import { parseTemplate, renderTemplate } from './render-template.ts';

const bundleOf = (image) => ({
  schema: 'olm.bundle',
  name: image,
  package: 'p',
  image: `r.test/p:${image.replace('+', '-')}`,
  properties: [{ type: 'olm.package', value: { packageName: 'p', version: image } }],
});
const render = async (template) => parseTemplate(JSON.stringify(template)).render(bundleOf);
const tier = (...images) => ({ bundles: images.map((image) => ({ image })) });
const channelsOf = (documents) =>
  Object.fromEntries(
    documents.filter(({ entries }) => entries).map(({ name, entries }) => [name, entries]),
  );

test('semver: the newest patch of a minor has the edges, and none crosses a major', async () => {
  const documents = await render({
    Schema: 'olm.semver',
    Fast: tier('2.0.0'),
    Stable: tier('1.1.0', '1.0.0', '1.0.1', '2.0.0'),
  });
  expect(documents[0].defaultChannel).toBe('stable-v2.0');
  expect(channelsOf(documents)).toEqual({
    'fast-v2.0': [{ name: '2.0.0' }],
    'stable-v1.0': [{ name: '1.0.0' }, { name: '1.0.1', skips: ['1.0.0'] }],
    'stable-v1.1': [{ name: '1.1.0', replaces: '1.0.1', skips: ['1.0.0'] }],
    'stable-v2.0': [{ name: '2.0.0' }],
  });
});

test.each([
  [undefined, 'stable-v1.0'],
  ['major', 'stable-v1'],
])('semver: preference %s gives %s', async (preference, name) => {
  const both = {
    generateMajorChannels: true,
    generateMinorChannels: true,
    defaultChannelTypePreference: preference,
  };
  expect(
    (await render({ schema: 'olm.semver', ...both, stable: tier('1.0.0') }))[0].defaultChannel,
  ).toBe(name);
});

const CATALOG = [
  { schema: 'olm.package', name: 'p', defaultChannel: 's' },
  {
    schema: 'olm.channel',
    package: 'p',
    name: 's',
    entries: [
      { name: '1.0.0' },
      { name: '1.1.0', replaces: '1.0.0' },
      { name: '1.2.0', replaces: '1.1.0' },
    ],
  },
  ...['1.0.0', '1.1.0', '1.2.0'].map(bundleOf),
];
const substituting = (name, base) => ({
  schema: 'olm.template.substitutes',
  entries: CATALOG,
  substitutions: [{ name, base }],
});

test('substitutes: the new bundle takes over the edges of its base', async () => {
  expect(channelsOf(await render(substituting('1.1.1', '1.1.0'))).s).toEqual([
    { name: '1.0.0' },
    { name: '1.1.0' },
    { name: '1.2.0', replaces: '1.1.1', skips: ['1.1.0'] },
    { name: '1.1.1', replaces: '1.0.0', skips: ['1.1.0'] },
  ]);
});

test('substitutes: edges to the base move in a channel that lacks it too', async () => {
  const channel = (name, edges) => ({
    ...CATALOG[1],
    name,
    entries: [{ name: '1.2.0', ...edges }],
  });
  const others = [channel('a', { replaces: '1.1.0' }), channel('b', { skips: ['1.1.0', '1.0.0'] })];
  const template = { ...substituting('1.1.1', '1.1.0'), entries: [...CATALOG, ...others] };
  expect(channelsOf(await render(template))).toMatchObject({
    a: [{ name: '1.2.0', replaces: '1.1.1', skips: ['1.1.0'] }],
    b: [{ name: '1.2.0', skips: ['1.0.0', '1.1.1'] }],
  });
});

test.each([
  [{ schema: 'olm.package' }, 'Set it to olm.template.basic or'],
  [{ schema: 'olm.semver', stabel: tier('1.0.0') }, 'unknown field "stabel"'],
  [{ schema: 'olm.semver', stable: tier('1.0.0+a', '1.0.0+b') }, 'cannot be ordered'],
  [{ schema: 'olm.semver', defaultChannelTypePreference: 'major' }, 'that is generated: minor'],
  [{ schema: 'olm.template.basic', entries: CATALOG }, 'must give an image, and no package'],
  [substituting('1.0.5', '1.1.0'), 'higher version or release'],
  [substituting('3.0.0', 'none'), 'has no bundle none'],
])('refuses: %#', async (template, message) => {
  await expect(render(template)).rejects.toThrow(message);
});

async function published(count) {
  const registry = await startRegistry({
    login: { scheme: 'basic', username: 'a', password: 'b' },
  });
  onTestFinished(registry.stop);
  const publish = (tag, version) => {
    const csv = widgetCsv({ version });
    csv.metadata.name = `widget.v${version}`;
    const labels = { 'operators.operatorframework.io.bundle.package.v1': 'widget' };
    return registry.add(`widget:${tag}`, bundleFiles({ 'manifests/csv.yaml': csv }), labels);
  };
  const images = await Promise.all(
    Array.from({ length: count }, (_, index) => publish(index, `1.0.${index}`)),
  );
  const entries = images.map((image) => ({ schema: 'olm.bundle', image }));
  const directory = await directoryWith({});
  const options = { ...registry.options, cache: new DigestCache(directory) };
  const run = (more = {}) =>
    renderTemplate(JSON.stringify({ schema: 'olm.template.basic', entries }), {
      ...options,
      ...more,
    });
  return { registry, publish, directory, run };
}

test('pulls side by side, within the limit', async () => {
  const { registry, run } = await published(9);
  let [open, most] = [0, 0];
  registry.intercept = async ({ url }) => {
    if (!url.includes('/blobs/')) return false;
    most = Math.max(most, ++open);
    await sleep(30);
    open--;
    return false;
  };
  const seen = [];
  await run({ concurrency: 3, onProgress: ({ done }) => seen.push(done) });
  expect([2, 3]).toContain(most);
  expect(seen).toHaveLength(9);
});

test('the cache saves the pull, but not the login or the check, and follows a moved tag', async () => {
  const { registry, publish, directory, run } = await published(2);
  const first = await run();
  registry.requests.length = 0;
  expect(await run()).toEqual(first);
  expect(registry.requests.filter((each) => !each.startsWith('HEAD'))).toEqual([]);

  await expect(run({ credentials: async () => [] })).rejects.toMatchObject({ name: 'OciError' });
  await expect(run({ checkImage: () => Promise.reject(new Error('unsigned')) })).rejects.toThrow(
    'unsigned',
  );
  for (const name of await readdir(directory))
    await writeFile(join(directory, name), 'x', { flag: 'a' });
  expect(await run()).toEqual(first);
  await publish(1, '2.0.0');
  expect((await run()).map(({ name }) => name)).toEqual(['widget.v1.0.0', 'widget.v2.0.0']);
});
