import { gunzipSync } from 'node:zlib';
import { catalogFromBytes } from '@olm-ts/catalog';
import { bulkyCrds, bundle, crd } from '@olm-ts/testing/bundles';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { catalogName, subscriptionName } from '../marks.ts';
import { buildCatalog, toChunks } from './run-catalog.ts';
import { fitUpstream } from './upstream-limits.ts';
import { catalogServer } from './upstream-server.ts';

const install = { package: 'app', namespace: 'demo' };
const wordy = crd('app.example.test', {
  schema: { type: 'object', description: 'word '.repeat(300_000) },
});

test('hands a bundle to upstream inline, or by image if its plan would be too large', () => {
  const image = 'registry.test/app:1';
  expect(fitUpstream([{ bundle: { ...bundle('app'), image } }])[0].byImage).toBeUndefined();
  expect(
    fitUpstream([{ bundle: { ...bundle('app', '1.0.0', { owns: [wordy] }), image } }])[0].byImage,
  ).toBe(true);
});

test('has upstream pull the digest that was read, since a signature covers no tag', () => {
  const [image, digest] = ['registry.test/app:1', `sha256:${'a'.repeat(64)}`];
  const catalog = buildCatalog([{ bundle: { ...bundle('app'), image, digest }, byImage: true }]);
  expect(catalog.get('app').at(-1).image).toBe(`${image}@${digest}`);
});

test('refuses by name what upstream can take neither way', () => {
  expect(() => fitUpstream([{ bundle: bundle('app', '1.0.0', { owns: [wordy] }) }])).toThrow(
    /app\.v1\.0\.0 is too large.*CustomResourceDefinition widgets\.app\.example\.test.*Push the bundle/,
  );
  const bulky = {
    ...bundle('app', '1.0.0', { owns: bulkyCrds('app', 3, 600_000) }),
    image: 'registry.test/app:1',
  };
  expect(() => fitUpstream([{ bundle: bulky }])).toThrow(/limit of an unpacked bundle/);
});

test("the catalog pod's files, joined in name order, are the catalog", async () => {
  const large = bundle('app', '1.0.0', {
    owns: bulkyCrds('app', 3, 600_000),
    description: 'é\n---\n'.repeat(1000),
  });
  const chunks = await toChunks(buildCatalog([{ bundle: large }]), install);
  const { sources } = catalogServer(install, chunks, {}).deployment.spec.template.spec.volumes[0]
    .projected;
  const files = sources
    .map(
      ({
        configMap: {
          name,
          items: [{ key, path }],
        },
      }) => [path, chunks.find(({ metadata }) => metadata.name === name).binaryData[key]],
    )
    .sort();
  expect(files.length).toBeGreaterThan(1);

  const catalog = await catalogFromBytes(
    gunzipSync(Buffer.concat(files.map(([, data]) => Buffer.from(data, 'base64')))),
  );
  expect(await catalog.manifestsOf(catalog.entries[0])).toEqual([large.csv, ...large.manifests]);
  await catalog.close();
});

test("keeps operator-sdk's names, and the beginning of any other", () => {
  expect([catalogName(install), subscriptionName('app.v0.0.1')]).toEqual([
    'app-catalog',
    'app-v0-0-1-sub',
  ]);
  fc.assert(
    fc.property(fc.stringMatching(/^[a-z0-9][-a-z0-9._]{0,120}$/), (name) => {
      for (const made of [catalogName({ ...install, package: name }), subscriptionName(name)]) {
        expect(made).toMatch(/^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$/);
        expect(made[0]).toBe(name[0]);
      }
      expect(catalogServer({ ...install, package: name }, [], {}).service.metadata.name).toMatch(
        /^[a-z][-a-z0-9]{0,62}$/,
      );
    }),
    { seed: 1 },
  );
});
