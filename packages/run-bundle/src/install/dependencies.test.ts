import { catalogFromBytes } from '@olm-ts/catalog';
import { bundle } from '@olm-ts/testing/bundles';
import { expect, onTestFinished, test } from 'vitest';
import { readEntry } from './dependencies.ts';
import { buildCatalog } from './run-catalog.ts';

test('under a signer, inline manifests count only if their catalog is an image', async () => {
  const documents = buildCatalog([{ bundle: bundle('app') }]).get('app');
  const text = documents.map((each) => JSON.stringify(each)).join('\n');
  const catalog = await catalogFromBytes(Buffer.from(text));
  onTestFinished(() => catalog.close());
  const [entry] = catalog.entries;
  const pull = { checkImage: async () => undefined };
  await expect(readEntry(entry, catalog, pull)).rejects.toThrow(/app.v1.0.0 .* no signature/);
  const pulled = { ...catalog, digest: `sha256:${'a'.repeat(64)}` };
  expect((await readEntry(entry, pulled, pull)).csv.metadata.name).toBe('app.v1.0.0');
});
