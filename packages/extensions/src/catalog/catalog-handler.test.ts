import { once } from 'node:events';
import { createServer } from 'node:http';
import { catalogFromBytes } from '@olm-ts/catalog';
import { bundle } from '@olm-ts/testing/bundles';
import { catalogFilesOf } from '@olm-ts/testing/images';
import { afterAll, expect, test } from 'vitest';
import { createCatalogHandler } from './catalog-handler.ts';

const bundles = ['a', 'b'].map((name) => ({ ...bundle(name), image: `example.test/${name}:1` }));
const note = { schema: 'example.note', package: 'a', name: 'hello' };
const text = `${catalogFilesOf(bundles)['configs/catalog.json']}\n${JSON.stringify(note)}`;
const files = await catalogFromBytes(Buffer.from(text));
const states = {
  files: { catalog: files },
  pod: { catalog: { ...files, documents: undefined } },
  private: { catalog: files },
  moving: { former: { catalog: files } },
};
const handler = createCatalogHandler(
  (name) => ({ source: { metadata: { name } }, ...states[name] }),
  async (_, { metadata }) => metadata.name === 'private' && { status: 401, message: 'No.' },
  console.error,
);
const server = createServer(handler).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(async () => {
  server.close().closeAllConnections();
  await files.close();
});

const get = (path, options = {}, name = 'files') =>
  fetch(`http://127.0.0.1:${server.address().port}/catalogs/${name}/api/v1/${path}`, options);
const namesIn = async (response) =>
  (await response.text())
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line).name)
    .sort()
    .join(' ');

test.each([
  ['files', 'all', 'a a.v1.0.0 b b.v1.0.0 hello stable stable'],
  ['files', 'metas?schema=olm.bundle&package=b', 'b.v1.0.0'],
  ['files', 'metas?package=a', 'a.v1.0.0 hello stable'],
  ['files', 'metas?schema=olm.package&name=a', 'a'],
  ['files', 'metas?name=absent', ''],
  ['moving', 'metas?schema=olm.package', 'a b'],
  ['pod', 'all', 'a a.v1.0.0 b b.v1.0.0 stable stable'],
  ['pod', 'metas?package=a', 'a.v1.0.0 stable'],
])('%s: %s', async (name, path, names) => {
  expect(await namesIn(await get(path, {}, name))).toBe(names);
});

test('it compresses on request, and answers a conditional one with no body', async () => {
  const { headers } = await get('all', { method: 'HEAD', headers: { 'accept-encoding': 'gzip' } });
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-type': 'application/jsonl',
    'content-encoding': 'gzip',
  });
  const again = await get('all', {
    headers: { 'if-modified-since': headers.get('last-modified') },
  });
  expect(again.status).toBe(304);
  const plain = await get('all', { headers: { 'accept-encoding': 'gzip;q=0' } });
  expect(plain.headers.get('content-encoding')).toBeNull();
});

test.each([
  ['metas?kind=x', {}, 'files', 400],
  ['all', { method: 'POST' }, 'files', 405],
  ['all', {}, 'absent', 404],
  ['all', { method: 'HEAD' }, 'private', 401],
  ['other', {}, 'files', 404],
])('it refuses %s %j of %s', async (path, options, name, status) => {
  expect((await get(path, options, name)).status).toBe(status);
});
