import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { everything, tarOf, textsOf, zstdOf } from '@olm-ts/testing/tars';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeLayers, selectFiles } from './files.ts';
import { choosePlatform } from './manifest.ts';
import { pathInside } from './tar.ts';

function inPieces(bytes: Buffer, size: number) {
  const count = Math.ceil(bytes.length / size);
  return Readable.from(
    Array.from({ length: count }, (_, i) => bytes.subarray(i * size, (i + 1) * size)),
  );
}

function filesOf(layers: Buffer[], { filter = everything, limits = {}, piece = 1000 } = {}) {
  const opened = layers.map((layer) => () => inPieces(layer, piece));
  return selectFiles(mergeLayers(opened, 'image'), filter, limits, 'image');
}

const DIRECTORY = { type: 'directory' };

test.each([
  {
    name: 'an upper file wins',
    layers: [{ a: 'old', b: 'b' }, { './a': 'new' }],
    want: { a: 'new', b: 'b' },
  },
  {
    name: 'a whiteout deletes a file',
    layers: [{ 'd/a': 'a', 'd/b': 'b' }, { 'd/.wh.a': '' }],
    want: { 'd/b': 'b' },
  },
  {
    name: 'a whiteout deletes a tree',
    layers: [{ 'd/e/a': 'a', dd: 'x' }, { '.wh.d': '' }],
    want: { dd: 'x' },
  },
  {
    name: 'an opaque directory keeps only its own layer',
    layers: [{ 'd/a': 'a' }, { 'd/b': 'b', 'd/.wh..wh..opq': '', 'd/c': 'c' }],
    want: { 'd/b': 'b', 'd/c': 'c' },
  },
  {
    name: 'a file comes back above its whiteout',
    layers: [{ a: '1' }, { '.wh.a': '' }, { a: '3' }],
    want: { a: '3' },
  },
  {
    name: 'a file replaces a directory',
    layers: [{ 'd/a': 'a' }, { d: 'file' }],
    want: { d: 'file' },
  },
  {
    name: 'a directory replaces a file',
    layers: [{ d: 'file' }, { 'd/': DIRECTORY, 'd/a': 'a' }],
    want: { 'd/a': 'a' },
  },
  {
    name: 'directories merge',
    layers: [{ 'd/a': 'a' }, { 'd/': DIRECTORY, '/d/b': '' }],
    want: { 'd/a': 'a', 'd/b': '' },
  },
])('$name', async ({ layers, want }) => {
  expect(await textsOf(filesOf(await Promise.all(layers.map(tarOf))))).toEqual(want);
});

test.each([
  ['gzip', gzipSync],
  ['zstd', zstdOf],
])('reads %s however it is cut, and refuses it cut short or damaged', async (_, compress) => {
  const content = randomBytes(200_000).toString('hex');
  const layer = compress(await tarOf({ big: content, small: 'x' }));
  for (const piece of [777, 1 << 20]) {
    expect(await textsOf(filesOf([layer], { piece }))).toEqual({ big: content, small: 'x' });
  }
  const damaged = Buffer.concat([layer.subarray(0, 6), Buffer.alloc(5000, 0xff)]);
  for (const broken of [layer.subarray(0, layer.length / 2), damaged]) {
    await expect(textsOf(filesOf([broken]))).rejects.toMatchObject({ code: 'INVALID_IMAGE' });
  }
});

test('goes on to the next file when one is read in part, or not at all', async () => {
  const layer = await tarOf({ a: randomBytes(300_000), b: randomBytes(300_000), c: 'c' });
  const paths = [];
  for await (const { path, content } of filesOf([layer])) {
    paths.push(path);
    if (path === 'a') for await (const piece of content) if (piece) break;
  }
  expect(paths).toEqual(['a', 'b', 'c']);
});

test.each([
  { name: 'a path that leads outside', entries: { 'a/../../b': 'x' }, code: 'UNSAFE_PATH' },
  {
    name: 'a symbolic link',
    entries: { a: { type: 'symlink', linkname: '/b' } },
    code: 'UNSAFE_PATH',
  },
  {
    name: 'too many bytes',
    entries: { a: '12345', b: '6' },
    limits: { maxBytes: 5 },
    code: 'TOO_LARGE',
  },
  { name: 'too many files', entries: { a: '', b: '' }, limits: { maxFiles: 1 }, code: 'TOO_LARGE' },
])('refuses $name', async ({ entries, limits, code }) => {
  await expect(textsOf(filesOf([await tarOf(entries)], { limits }))).rejects.toMatchObject({
    code,
  });
});

test('links and sizes count only for chosen files', async () => {
  const layer = await tarOf({
    link: { type: 'symlink', linkname: 'a' },
    big: 'x'.repeat(99),
    a: 'a',
  });
  const options = { filter: (path) => path === 'a', limits: { maxBytes: 1 } };
  expect(await textsOf(filesOf([layer], options))).toEqual({ a: 'a' });
});

test('no name gives a path outside the root', () => {
  const names = fc.array(fc.constantFrom('a', '.', '..', '/', '\\')).map((parts) => parts.join(''));
  const holds = fc.property(names, (name) => {
    const path = pathInside(name) ?? '';
    expect(path.startsWith('/') || path.split(/[/\\]/).includes('..')).toBe(false);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

test.each([
  { listed: ['linux/arm64', 'linux/amd64'], want: 'linux/amd64' },
  { listed: ['unknown/unknown', 'windows/amd64', 'linux/s390x'], want: 'linux/s390x' },
  { listed: ['unknown/unknown'], want: undefined },
])('chooses $want from $listed', ({ listed, want }) => {
  const manifests = listed.map((digest) => {
    const [os, architecture] = digest.split('/');
    return { digest, size: 1, platform: { os, architecture } };
  });
  expect(choosePlatform(manifests, 'amd64')?.digest).toBe(want);
});

test('limits the paths of all layers together, although none is chosen', async () => {
  const names = Array.from({ length: 1000 }, (_, index) => `${index}${'x'.repeat(4000)}`);
  const layer = gzipSync(await tarOf(Object.fromEntries(names.map((name) => [name, '']))));
  const files = filesOf(Array(256).fill(layer), { filter: () => false });
  await expect(textsOf(files)).rejects.toThrow(
    /list of paths in image is over the limit of 32 MiB/,
  );
});

test('a damaged layer gives files or an OciError', async () => {
  const layer = await tarOf({ 'a/b': 'text', [`long/${'x'.repeat(200)}`]: '', 'a/.wh.c': '' });
  const damage = fc.tuple(
    fc.constantFrom(layer, gzipSync(layer), zstdOf(layer)),
    fc.nat(),
    fc.nat(256),
  );
  const holds = fc.asyncProperty(damage, async ([whole, at, byte]) => {
    const place = at % whole.length;
    const bytes =
      byte === 256 ? whole.subarray(0, place) : Buffer.from(whole).fill(byte, place, place + 1);
    await textsOf(filesOf([bytes])).catch((error) => expect(error.name).toBe('OciError'));
  });
  await fc.assert(holds, { seed: 1, numRuns: 300 });
});
