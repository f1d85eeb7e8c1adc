import { pullBundle } from '@olm-ts/bundle';
import { loadCatalog } from '@olm-ts/catalog';
import { openImage } from '@olm-ts/oci';
import { bundleFiles, directoryWith } from '@olm-ts/testing/bundle-files';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, expect, test } from 'vitest';
import { addBundle } from '../catalog/add-bundle.ts';
import { insecureOnlyFor } from './push-catalog.ts';
import { pushDirectory } from './push-directory.ts';

const registry = await startRegistry();
afterAll(registry.stop);
const push = (directory, name, options = {}) =>
  pushDirectory(directory, `${registry.host}/${name}`, { ...registry.options, ...options });

async function pathsOf(image) {
  const paths = [];
  for await (const { path } of image.files(() => true)) paths.push(path);
  return paths.sort();
}

test('a bundle gets its annotations as labels, no stray file, and the same digest each time', async () => {
  const first = await push(
    await directoryWith(bundleFiles({ '.env': 'secret', 'metadata/.token': 'secret' })),
    'bundle:1',
  );
  expect((await push(await directoryWith(bundleFiles()), 'bundle:2')).digest).toBe(first.digest);
  const { labels } = await openImage(first.image, registry.options);
  expect(labels['operators.operatorframework.io.bundle.mediatype.v1']).toBe('registry+v1');
  expect((await pullBundle(first.image, registry.options)).package).toBe('widget');
});

test('a catalog runs opm from its base, or holds only its files', async () => {
  const directory = await directoryWith({ '.indexignore': 'notes.txt', 'notes.txt': 'private' });
  await addBundle(directory, await directoryWith(bundleFiles()));
  const base = await registry.add('opm:1', { 'bin/opm': 'program' });
  const runnable = await openImage(
    (await push(directory, 'catalog:1', { base })).image,
    registry.options,
  );
  expect(runnable.config).toMatchObject({ Entrypoint: ['/bin/opm'], Cmd: ['serve', '/configs'] });
  expect(await pathsOf(runnable)).toEqual(['bin/opm', 'configs/widget/catalog.yaml']);

  const { image, kind } = await push(directory, 'catalog:2', { base: 'scratch' });
  const catalog = await loadCatalog(image, registry.options);
  await catalog.close();
  expect([kind, ...catalog.packages.keys()]).toEqual(['catalog', 'widget']);
});

test('what is neither is refused before any request', async () => {
  registry.requests.length = 0;
  await expect(push(await directoryWith({}), 'empty:1', { base: 'scratch' })).rejects.toThrow(
    'has no package',
  );
  expect(registry.requests).toEqual([]);
});

test("plain HTTP for one's own registry does not reach the default base", () => {
  expect(insecureOnlyFor('r.test:5000/a:1', { plainHttp: true })).toEqual({
    insecureRegistries: ['r.test:5000'],
  });
});
