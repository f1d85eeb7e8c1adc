import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { digestOf } from '@olm-ts/oci';
import { bundleFiles, directoryWith } from '@olm-ts/testing/bundle-files';
import { startRegistry } from '@olm-ts/testing/registry';
import { tarOf } from '@olm-ts/testing/tars';
import { expect, onTestFinished, test } from 'vitest';
import { pullBundle, readBundle } from './read.ts';

const FILES = bundleFiles();
const under = (prefix) =>
  Object.fromEntries(Object.entries(FILES).map(([path, content]) => [prefix + path, content]));
const readArchive = async (bytes) =>
  readBundle(join(await directoryWith({ archive: bytes }), 'archive'));

async function savedByDocker(copies = 1) {
  const image = { Config: 'config.json', Layers: ['b/layer.tar'] };
  return tarOf({
    'a/layer.tar': await tarOf(FILES),
    'b/layer.tar': { type: 'symlink', linkname: '../a/layer.tar' },
    'config.json': '{}',
    'manifest.json': JSON.stringify(Array(copies).fill(image)),
  });
}

async function ociLayout() {
  const blobs = {};
  function put(content) {
    const bytes = Buffer.from(content);
    blobs[`blobs/${digestOf(bytes).replace(':', '/')}`] = bytes;
    return { digest: digestOf(bytes), size: bytes.length };
  }
  const manifest = put(
    JSON.stringify({ config: put('{}'), layers: [put(gzipSync(await tarOf(FILES)))] }),
  );
  return tarOf({
    ...blobs,
    'index.json': JSON.stringify({ manifests: [manifest] }),
    'oci-layout': '{}',
  });
}

test.each([
  { name: 'a tar', pack: () => tarOf(under('./')) },
  {
    name: 'a tar.gz of its directory',
    pack: async () =>
      gzipSync(await tarOf({ ...under('op/bundle/'), 'op/config/manifests/x': '' })),
  },
  { name: 'the output of docker save', pack: savedByDocker },
  { name: 'an OCI layout', pack: ociLayout },
])('reads the same bundle from $name', async ({ pack }) => {
  expect(await readArchive(await pack())).toEqual(await readBundle(await directoryWith(FILES)));
});

test.each([
  {
    name: 'two bundles',
    pack: () => tarOf({ ...under('a/'), ...under('b/') }),
    message: /holds 2 bundles/,
  },
  { name: 'two images', pack: () => savedByDocker(2), message: /holds 2 images/ },
  { name: 'no bundle', pack: () => tarOf({ readme: '' }), message: /no manifests\/ or metadata\// },
  { name: 'no tar', pack: () => 'kind: Text\n'.repeat(99), message: /must be a whole tar/ },
  {
    name: 'over 64 MiB',
    pack: () => tarOf({ 'manifests/a': Buffer.alloc(65 * 2 ** 20) }),
    message: /limit of 64 MiB/,
  },
])('refuses an archive of $name', async ({ pack, message }) => {
  await expect(readArchive(await pack())).rejects.toThrow(message);
});

test('reads an image, and tells a catalog from a bundle', async () => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const image = await registry.add('widget:v1', FILES);
  const local = await readBundle(await directoryWith(FILES));
  expect(await readBundle(image, registry.options)).toEqual({
    ...local,
    image,
    digest: expect.stringMatching(/^sha256:/),
  });

  const catalog = await registry.add(
    'catalog:v1',
    {},
    { 'operators.operatorframework.io.index.configs.v1': '/c' },
  );
  await expect(readBundle(catalog, registry.options)).rejects.toThrow('it is a catalog image');
});

test.each(['./nowhere', 'nowhere', 'no/where.tar.gz', 'Not/An Image'])(
  '%s is not looked for in a registry',
  async (source) => {
    await expect(readBundle(source)).rejects.toMatchObject({ code: 'SOURCE_NOT_FOUND' });
  },
);

test('pullBundle never reads a path', async () => {
  await expect(pullBundle(await directoryWith(FILES))).rejects.toMatchObject({
    code: 'INVALID_REFERENCE',
  });
});
