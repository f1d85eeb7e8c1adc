import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { startRegistry } from '@olm-ts/testing/registry';
import { expect, onTestFinished, test, vi } from 'vitest';
import { localRegistryRules, locationsOf, openImage, resolveDigest } from '../index.ts';

const DIGEST = `@sha256:${'a'.repeat(64)}`;
const imagesOf = (image, rules) => locationsOf(image, rules).map((location) => location.image);

test.each([
  ['quay.io/other/app:1', ['host.test/q/other/app:1', 'quay.io/other/app:1']],
  ['quay.io/acme-corp/app', ['host.test/q/acme-corp/app:latest', 'quay.io/acme-corp/app:latest']],
  ['quay.io/acme/app:1', ['tags.test/app:1']],
  [`quay.io/acme/app${DIGEST}`, [`digests.test/app${DIGEST}`]],
  [`quay.io/acme/app:1${DIGEST}`, [`digests.test/app${DIGEST}`, `tags.test/app${DIGEST}`]],
  ['quay.io:5000/app:1', ['quay.io:5000/app:1']],
  ['a.corp.test/app:1', ['any.test/app:1', 'a.corp.test/app:1']],
  ['busybox', ['hub.test/library/busybox:latest']],
])('%s is looked for at %j', (image, want) => {
  const narrow = [
    { location: 'digests.test', serves: 'digest-only' },
    { location: 'tags.test', serves: 'tag-only' },
  ];
  const rules = [
    { prefix: 'quay.io', mirrors: [{ location: 'host.test/q' }] },
    { prefix: 'quay.io/acme', mirrors: narrow, blocked: true },
    { prefix: '*.corp.test', mirrors: [{ location: 'any.test' }] },
    { prefix: 'docker.io', location: 'hub.test', mirrors: [] },
  ];
  expect(imagesOf(image, rules)).toEqual(want);
});

test('pulls from the first mirror that has the image, and names each that does not', async () => {
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const location = await registry.add('second/app:1', { file: 'x' }, { from: 'second' });
  const mirrors = ['first', 'second'].map((name) => ({
    location: `${registry.host}/${name}`,
    insecure: true,
  }));
  const rules = [
    { prefix: 'far.test', mirrors, blocked: true },
    { prefix: 'shut.test', mirrors: [], blocked: true },
  ];
  const checkImage = vi.fn();
  const options = { registryRules: async () => rules, checkImage };
  const { labels, digest } = await openImage('far.test/app:1', options);
  expect(labels).toEqual({ from: 'second' });
  expect(checkImage.mock.calls).toMatchObject([[{ image: 'far.test/app:1', location, digest }]]);
  await expect(openImage('far.test/app:2', options)).rejects.toThrow(/first\/app:2.*second\/app:2/);
  await expect(openImage('shut.test/app', options)).rejects.toThrow(/is blocked/);

  checkImage.mockRejectedValue(new Error('refused'));
  registry.requests.length = 0;
  await expect(openImage('far.test/app:1', options)).rejects.toThrow('refused');
  await expect(resolveDigest('far.test/app:1', options)).rejects.toThrow('refused');
  expect(registry.requests.filter((request) => request.includes('/blobs/'))).toEqual([]);
});

async function rulesIn(files, named = undefined) {
  const root = await mkdtemp(join(tmpdir(), 'registries-'));
  onTestFinished(() => rm(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, name.replace('~', '.config/containers'));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
  const env = { HOME: root, CONTAINERS_REGISTRIES_CONF: named && join(root, named) };
  return localRegistryRules(env, join(root, 'etc'));
}

const conf = (mirror) =>
  `[[registry]]\nlocation = "far.test"\n[[registry.mirror]]\nlocation = "${mirror}.test"\n`;

test.each([
  [['etc/registries.conf'], undefined, 0],
  [['etc/registries.conf', '~/registries.conf', 'etc/registries.conf.d/a.conf'], undefined, 1],
  [['etc/registries.conf.d/b.conf', 'etc/registries.conf.d/a.conf'], undefined, 0],
  [['etc/registries.conf.d/b.conf', '~/registries.conf.d/a.conf'], undefined, 1],
  [['~/registries.conf', '~/registries.conf.d/a.old'], undefined, 0],
  [['~/registries.conf', 'mine.conf'], 'mine.conf', 1],
])('of %j, with %s named, file %i counts', async (names, named, want) => {
  const rules = await rulesIn(Object.fromEntries(names.map((name, n) => [name, conf(n)])), named);
  expect(imagesOf('far.test/app:1', rules)).toEqual([`${want}.test/app:1`, 'far.test/app:1']);
});

test.each([
  ['[[registry', /registries.conf: /],
  ['[registry]\nlocation = "a.test"', /\[\[registry\]\]/],
  ['[[registry]]\nlocation = "https://a.test"', /no scheme/],
  ['[[registry]]\nlocation = "a.test"\nblocked = "yes"', /blocked must be true or false/],
  [`${conf('a')}pull-from-mirror = "some"`, /digest-only, tag-only/],
])('refuses %j', async (text, message) => {
  await expect(rulesIn({ '~/registries.conf': text })).rejects.toThrow(message);
});
