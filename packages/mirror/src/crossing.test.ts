import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { loadCatalog } from '@olm-ts/catalog';
import { listSignatureArtifacts, openImage, resolveDigest } from '@olm-ts/oci';
import { openTree } from '@olm-ts/oci/copy';
import { pushImage } from '@olm-ts/oci/push';
import { verifyFoundImage } from '@olm-ts/signatures';
import { bundle, withPod } from '@olm-ts/testing/bundles';
import { directoryOf } from '@olm-ts/testing/catalog-documents';
import { catalogDocuments } from '@olm-ts/testing/catalogs';
import { CATALOG_LABELS, catalogFilesOf, imageFilesOf } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import { expect, onTestFinished, test } from 'vitest';
import {
  clusterSettings,
  copyToDirectory,
  copyToRegistry,
  parseDestination,
  planMirror,
  readDirectory,
} from './index.ts';

const options = { plainHttp: true, credentials: async () => [] };

/** A catalog of one operator, which runs the image that `publish` gives. */
async function world(publish = (near, layer) => near.addLayers(layer)) {
  const [near, far] = await Promise.all([startRegistry(), startRegistry()]);
  onTestFinished(async () => void (await Promise.all([near.stop(), far.stop()])));
  const layer = randomBytes(300_000);
  const operator = await publish(near, layer);
  const content = withPod(bundle('app'), { container: { image: operator } });
  const image = await near.add('acme/bundle:1', imageFilesOf(content));
  const catalog = `${near.host}/acme/catalog:latest`;
  const files = catalogFilesOf([
    { ...content, image },
    { ...bundle('other'), image: 'unused.example/x:1' },
  ]);
  // As catalogs often do, it does not list what the Deployment runs.
  files['configs/catalog.json'] = files['configs/catalog.json'].replace(
    /,"relatedImages":\[.*?\]/g,
    '',
  );
  const config = {
    Labels: CATALOG_LABELS,
    Entrypoint: ['/bin/opm'],
    Cmd: ['serve', '/configs', '--cache-dir', '/tmp/cache'],
  };
  const base = await near.add('opm:1', { 'bin/opm': 'server' });
  await pushImage(
    catalog,
    { base, files: { ...files, 'tmp/cache/digest': 'old' }, config },
    options,
  );

  const mirror = `${far.host}/m`;
  const plan = (more = {}) =>
    planMirror({ ...options, catalogs: [{ catalog, packages: [{ package: 'app' }] }], ...more });
  const directory = await directoryOf({});
  const hex = near.put(layer).digest.slice(7);
  const there = (name) => name.replace(near.host, mirror);
  return { near, far, mirror, plan, directory, layer, hex, operator, image, catalog, there };
}

test('crosses as a directory, with digests kept, and moves nothing the second time', async () => {
  const { near, far, mirror, plan, directory, operator, image, catalog, there } = await world();
  const { digest, missing } = await copyToDirectory(await plan(), directory);
  expect(missing).toEqual([]);
  expect(await copyToDirectory(await plan(), directory)).toMatchObject({ digest, movedBytes: 0 });
  const bundleDigest = await resolveDigest(image, options);
  await near.stop();

  const load = async () =>
    copyToRegistry(await readDirectory(directory, { digest }), mirror, options);
  expect((await load()).missing).toEqual([]);
  expect(await resolveDigest(there(image), options)).toBe(bundleDigest);
  expect(await resolveDigest(there(operator), options)).toBe(operator.split('@')[1]);
  const smaller = await loadCatalog(there(catalog), options);
  await smaller.close();
  expect([...smaller.packages.keys()]).toEqual(['app']);

  const served = await openImage(there(catalog), options);
  expect(served.config).toMatchObject({ Entrypoint: ['/bin/opm'], Cmd: ['serve', '/configs'] });
  const paths = [];
  for await (const { path } of served.files(() => true)) paths.push(path);
  expect(paths.sort()).toEqual(['bin/opm', 'configs/app/catalog.json']);

  far.requests.length = 0;
  await load();
  expect(far.requests.filter((request) => !request.startsWith('HEAD'))).toEqual([]);
});

test('carries on in the middle of a layer, and starts again if that part is damaged', async () => {
  const { plan, directory, layer, hex } = await world();
  await copyToDirectory(await plan(), directory);
  for (const [part, moved] of [
    [layer.subarray(0, 100_000), 200_000],
    [Buffer.alloc(100_000), 500_000],
  ]) {
    await rm(join(directory, 'blobs/sha256', hex));
    await mkdir(join(directory, 'partial'), { recursive: true });
    await writeFile(join(directory, 'partial', `sha256-${hex}`), part);
    expect(await copyToDirectory(await plan(), directory)).toMatchObject({
      movedBytes: moved,
      missing: [],
    });
    expect(layer.equals(await readFile(join(directory, 'blobs/sha256', hex)))).toBe(true);
  }
});

test('names a layer that was damaged on the way, leaves the tag, and mends it on the next run', async () => {
  const { mirror, plan, directory, hex, operator, catalog, there } = await world();
  await copyToDirectory(await plan(), directory);
  await writeFile(join(directory, 'blobs/sha256', hex), Buffer.alloc(300_000));
  const { missing } = await copyToRegistry(await readDirectory(directory), mirror, options);
  expect(missing).toEqual([
    { image: operator, reason: expect.stringContaining('does not match its digest') },
  ]);
  for (const name of [operator, catalog]) {
    await expect(resolveDigest(there(name), options)).rejects.toMatchObject({
      code: 'IMAGE_NOT_FOUND',
    });
  }
  expect((await copyToDirectory(await plan(), directory)).movedBytes).toBe(300_000);
  await expect(readDirectory(directory, { digest: `sha256:${hex}` })).rejects.toThrow(
    'It was altered',
  );
});

test('sends a layer again when its upload breaks', async () => {
  const { far, mirror, plan, hex } = await world();
  let breaks = 1;
  far.intercept = ({ method, url, socket }) =>
    method === 'PUT' && url.includes(hex) && breaks-- > 0 && socket.destroy();
  expect((await copyToRegistry(await plan(), mirror, options)).missing).toEqual([]);
  expect(far.blobs.has(`sha256:${hex}`)).toBe(true);
});

test('names an image that cannot be had on both sides, unless it is excluded', async () => {
  const { plan, directory, operator } = await world((near) => `${near.host}/gone:1`);
  await copyToDirectory(await plan(), directory);
  const missing = [{ image: operator, reason: expect.stringMatching(/not found.*app.v1.0.0/) }];
  expect((await readDirectory(directory)).missing).toEqual(missing);
  await copyToDirectory(await plan({ exclude: [/gone/] }), directory);
  expect((await readDirectory(directory)).missing).toEqual([]);
});

test.each([
  ['tag', ['arm64']],
  ['digest', ['amd64', 'arm64']],
])('an index named by %s keeps %j', async (by, kept) => {
  const { mirror, plan, operator, there } = await world((near) => {
    const manifests = ['amd64', 'arm64'].map((architecture) => ({
      ...near.put(near.blobs.get(near.addLayers(Buffer.from(architecture)).split('@')[1])),
      platform: { os: 'linux', architecture },
    }));
    const { digest } = near.put({ schemaVersion: 2, manifests });
    near.tags.set('multi:1', digest);
    return `${near.host}/multi${by === 'tag' ? ':1' : `@${digest}`}`;
  });
  await copyToRegistry(await plan({ platforms: ['linux/arm64'] }), mirror, options);
  const { tree } = await openTree(there(operator), options);
  expect(tree.document.manifests.map(({ platform }) => platform.architecture)).toEqual(kept);
});

test.each(['tag', 'bundle'])(
  'signatures in the %s format cross, and join those made there',
  async (format) => {
    const { near, far, mirror, plan, directory, image, catalog, there } = await world();
    const publisher = keySigner();
    const signer = { publicKeys: [publisher.pem] };
    const checkImage = (found) => verifyFoundImage(found, [signer]);
    await expect(plan({ checkImage })).rejects.toThrow('acme/catalog');
    await signImage(near, catalog, publisher, format);
    const unsigned = await plan({ checkImage });
    expect(unsigned.missing.map((each) => each.image)).toEqual([image]);
    expect(unsigned.images.map(({ role }) => role)).toEqual(['catalog']);

    const digest = await signImage(near, image, publisher, format);
    await copyToDirectory(await plan({ checkImage, signer }), directory);
    const load = async () =>
      copyToRegistry(await readDirectory(directory), mirror, { ...options, checkImage });
    const copied = await load();
    expect(copied.missing).toEqual([]);
    const [{ spec }] = parseYamlDocuments(
      clusterSettings(copied, { mirror }).get('1-olm-config.yaml'),
      '',
    );
    expect(spec.imagePolicy).toEqual([
      { scopes: [`${near.host}/acme/bundle`, `${mirror}/acme/catalog`].sort(), ...signer },
      { scopes: [`${mirror}/acme/catalog@${copied.catalogs[0].digest}`], allowUnsigned: true },
    ]);

    await signImage(far, there(image), keySigner(), format);
    await load();
    const artifacts = await listSignatureArtifacts(there(image), digest, options);
    expect(artifacts.flatMap(({ layers }) => layers)).toHaveLength(2);
  },
);

test('under a signer, refuses a bundle that only a directory holds', async () => {
  const text = catalogDocuments([bundle('app')]).map((each) => JSON.stringify(each));
  const catalog = await directoryOf({ 'catalog.json': text.join('\n') });
  const catalogs = [{ catalog, packages: [{ package: 'app' }] }];
  const exclude = [/./];
  expect((await planMirror({ catalogs, exclude })).missing).toEqual([]);
  const checkImage = async () => undefined;
  await expect(planMirror({ catalogs, exclude, checkImage })).rejects.toThrow(
    /app.v1.0.0 .* no signature/,
  );
});

test('reads the source through a mirror that serves only tags', async () => {
  const { near, catalog } = await world();
  const mirrors = [{ location: near.host, serves: 'tag-only' }];
  const plan = await planMirror({
    ...options,
    registryRules: async () => [{ prefix: 'far.test', mirrors, blocked: true }],
    catalogs: [{ catalog: catalog.replace(near.host, 'far.test'), packages: [{ package: 'app' }] }],
  });
  expect(plan.missing).toEqual([]);
});

test('never overwrites the source catalog', async () => {
  const { near, plan } = await world();
  await expect(copyToRegistry(await plan(), near.host, options)).rejects.toThrow('would overwrite');
});

test.each([
  ['out', { directory: 'out' }],
  ['./a.b/c', { directory: './a.b/c' }],
  ['file://a.b', { directory: 'a.b' }],
  ['registry.example:5000/a/', { mirror: 'registry.example:5000/a', plainHttp: false }],
  ['http://localhost', { mirror: 'localhost', plainHttp: true }],
])('takes %s for %j', async (text, destination) => {
  expect(await parseDestination(text)).toEqual(destination);
});
