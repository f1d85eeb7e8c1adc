import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PACKAGE_API_VERSION } from '../names.ts';
import { PackageIndex } from '../packages/package-index.ts';
import { catalogsOf, catalogState, packageDocuments } from '../testing/catalogs.ts';
import { createHandler } from './handler.ts';

test('answers 32 requests at a time for one namespace, and others meanwhile', async () => {
  const slow = await catalogState('a/own', packageDocuments('etcd'));
  let answer;
  vi.spyOn(slow.catalog, 'csvOf').mockReturnValue(new Promise((resolve) => (answer = resolve)));
  const index = new PackageIndex(catalogsOf(slow), 'olm', vi.fn());
  const gatekeeper = { authenticate: vi.fn(), authorize: vi.fn() };
  const server = createServer(createHandler(index, gatekeeper, vi.fn()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const root = `http://127.0.0.1:${server.address().port}/apis/${PACKAGE_API_VERSION}/namespaces`;
  const list = (namespace) => fetch(`${root}/${namespace}/packagemanifests`);

  const held = await Promise.all(Array.from({ length: 32 }, () => list('a')));
  const refused = await list('a');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect((await list('b')).status).toBe(200);
  answer();
  await Promise.all(held.map((response) => response.text()));
  expect((await list('a')).status).toBe(200);
});
