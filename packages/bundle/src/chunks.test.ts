import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chunkNames, isChunk, joinChunks, splitIntoChunks } from './chunks.ts';

const PLACE = { name: 'set', namespace: 'ns', labels: { mine: 'yes' } };
const noise = randomBytes(2_000_000);

test('cuts what does not compress into immutable ConfigMaps under 1 MiB', async () => {
  const chunks = await splitIntoChunks(noise, PLACE);
  expect(chunks.map(({ metadata }) => metadata.name)).toEqual(['set', 'set.1', 'set.2']);
  for (const chunk of chunks) {
    expect(JSON.stringify(chunk).length).toBeLessThan(2 ** 20);
    expect(chunk).toMatchObject({ immutable: true, metadata: { labels: PLACE.labels } });
    expect([isChunk(chunk), chunkNames(chunk)]).toEqual([true, ['set', 'set.1', 'set.2']]);
  }
  expect((await joinChunks(chunks.reverse())).equals(noise)).toBe(true);
});

test('any bytes come back, and always give the same chunks', async () => {
  const holds = fc.asyncProperty(fc.uint8Array(), async (bytes) => {
    const chunks = await splitIntoChunks(bytes, PLACE);
    expect(await joinChunks(chunks)).toEqual(Buffer.from(bytes));
    expect(await splitIntoChunks(bytes, PLACE)).toEqual(chunks);
  });
  await fc.assert(holds, { seed: 1, numRuns: 30 });
});

test.each([
  { name: 'a missing chunk', harm: (chunks) => chunks.pop(), message: /lacks the chunk set.2/ },
  {
    name: 'an altered chunk',
    harm: (chunks) => (chunks[1].binaryData = chunks[0].binaryData),
    message: /fails its checksum/,
  },
  {
    name: 'a newer format',
    harm: ([{ metadata }]) => (metadata.annotations['olm.chunk.format'] = '2'),
    message: /format "2"/,
  },
  {
    name: 'an absurd count',
    harm: ([{ metadata }]) => (metadata.annotations['olm.chunk.count'] = '1e9'),
    message: /chunk count/,
  },
])('refuses $name', async ({ harm, message }) => {
  const chunks = await splitIntoChunks(noise, PLACE);
  harm(chunks);
  await expect(joinChunks(chunks)).rejects.toThrow(message);
});
