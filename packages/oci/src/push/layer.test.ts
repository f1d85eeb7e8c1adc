import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { digestOf } from '../content/bytes.ts';
import { buildLayer } from './layer.ts';

const large = Buffer.from('a line of a catalog\n'.repeat(50_000));

test('a file that is read when its turn comes gives the same layer', async () => {
  const layer = await buildLayer({ 'a/b': () => Promise.resolve(large), 'a/c': '' });
  expect(layer).toEqual(await buildLayer({ 'a/c': '', 'a/b': large }));
  expect(layer.diffId).toBe(digestOf(gunzipSync(layer.bytes)));
});

test('a file that cannot be read fails the layer with its error', async () => {
  const files = { a: large, b: () => Promise.reject(new Error('b is gone')) };
  await expect(buildLayer(files)).rejects.toThrow('b is gone');
});
