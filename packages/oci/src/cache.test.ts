import { utimes, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { directoryWith } from '@olm-ts/testing/bundle-files';
import { expect, test } from 'vitest';
import { DigestCache } from './cache.ts';

const CONTENT = Buffer.alloc(100, 1);

test('drops the least recently used entries, and leaves other files', async () => {
  const directory = await directoryWith({ mine: 'kept' });
  const cache = new DigestCache(directory, { maxBytes: 300 });
  for (const digest of ['used', 'idle']) await cache.put(digest, CONTENT);
  for (const name of await readdir(directory)) await utimes(join(directory, name), 1, 1);
  await cache.get('used');
  await cache.put('new', CONTENT);
  await cache.trim();
  expect(await Promise.all(['used', 'idle', 'new'].map((each) => cache.get(each)))).toEqual([
    CONTENT,
    undefined,
    CONTENT,
  ]);
  expect(await readdir(directory)).toContain('mine');
});

test('misses for another version, and where it cannot write', async () => {
  const directory = await directoryWith({});
  await new DigestCache(directory, { version: '1' }).put('a', CONTENT);
  expect(await new DigestCache(directory, { version: '2' }).get('a')).toBeUndefined();

  await writeFile(join(directory, 'file'), '');
  const blocked = new DigestCache(join(directory, 'file'));
  await blocked.put('a', CONTENT);
  await blocked.trim();
  expect(await blocked.get('a')).toBeUndefined();
});
