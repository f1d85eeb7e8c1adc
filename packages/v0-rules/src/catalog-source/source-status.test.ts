import { expect, test } from 'vitest';
import { catalogSource, polling } from '../testing/catalog-sources.ts';
import { catalogSourceStatus } from './source-status.ts';

const [EARLIER, LATER] = ['2030-01-01T00:00:00Z', '2030-01-02T00:00:00Z'];
const DIRECT = { way: 'direct', because: 'it may' };
const NODE = { way: 'node', because: 'it must' };
const read = (digest = 'sha256:a', problems = []) => ({
  path: DIRECT,
  content: { digest, problems },
});
const SERVICE = { name: 'my-catalog', port: 50051 };
const CONFIG_MAP = { name: 'c', namespace: 'team', uid: 'u', resourceVersion: '1' };

/** The status after `first` was observed on one day, and `next` on the following. */
function after(first, next, spec = polling('1m'), metadata = {}) {
  const status = catalogSourceStatus(catalogSource(spec), first, new Date(EARLIER));
  return [
    status,
    catalogSourceStatus({ ...catalogSource(spec, metadata), status }, next, new Date(LATER)),
  ];
}

test.each([
  { name: 'a quiet poll', first: read(), next: read() },
  { name: 'a restart', first: read(), next: {} },
  {
    name: 'a restart beside a pod',
    first: { ...read(), path: NODE, service: SERVICE },
    next: { path: NODE, service: SERVICE },
  },
  { name: 'a lasting failure', first: { problem: 'Down.' }, next: { problem: 'Down.' } },
  {
    name: 'an unchanged ConfigMap',
    first: { ...read(), configMap: CONFIG_MAP },
    next: { ...read(), configMap: CONFIG_MAP },
  },
])('$name changes nothing', ({ first, next }) => {
  const [before, status] = after(first, next);
  expect(before.connectionState).toBeDefined();
  expect(status).toEqual(before);
});

test('a new image dates the poll, but not the connection', () => {
  expect(after(read(), read('sha256:b'))[1]).toMatchObject({
    latestImageRegistryPoll: LATER,
    connectionState: { lastObservedState: 'READY', lastConnect: EARLIER },
    conditions: [
      { type: 'PullPath', reason: 'Direct', message: expect.stringContaining('sha256:b') },
    ],
  });
});

test('an edited ConfigMap is dated after the last and before the connection, even within a second', () => {
  const source = catalogSource({ sourceType: 'configmap', configMap: 'c' });
  const observe = (status, resourceVersion) =>
    catalogSourceStatus(
      { ...source, status },
      { content: { problems: [] }, configMap: { ...CONFIG_MAP, resourceVersion } },
      new Date(EARLIER),
    );
  const edited = observe(observe(undefined, '1'), '2');
  expect(edited).toMatchObject({
    configMapReference: { lastUpdateTime: '2030-01-01T00:00:01Z' },
    connectionState: { lastConnect: '2030-01-01T00:00:02Z' },
  });
  expect(observe(edited, '2')).toEqual(edited);
});

test('a poll that is due at a restart leaves the catalog READY', () => {
  const [before, status] = after(
    { ...read(), path: NODE, service: SERVICE },
    { path: NODE, service: SERVICE, polled: true },
  );
  expect(status).toEqual({ ...before, latestImageRegistryPoll: LATER });
});

test('a changed spec is not READY while it loads', () => {
  const [, status] = after(read(), {}, {}, { generation: 2 });
  expect(status.connectionState.lastObservedState).toBe('CONNECTING');
});

test('the node path names its Service', () => {
  const status = catalogSourceStatus(catalogSource(), { path: NODE, service: SERVICE }, new Date());
  expect(status).toMatchObject({
    registryService: { serviceName: 'my-catalog', serviceNamespace: 'team', port: '50051' },
    connectionState: { address: 'my-catalog.team.svc:50051' },
  });
});

test.each([
  [{}, { problem: 'Down.' }, 'RegistryServerError', 'TRANSIENT_FAILURE'],
  [
    { sourceType: 'configmap', configMap: 'c' },
    { problem: 'Gone.' },
    'ConfigMapError',
    'TRANSIENT_FAILURE',
  ],
  [{ sourceType: 'other' }, { problem: 'Unknown.' }, 'SpecInvalidError', undefined],
  [polling('often'), read(), 'InvalidIntervalError', 'READY'],
])('%j with %j has reason %s', (spec, observed, reason, state) => {
  const [status] = after(observed, {}, spec);
  expect([status.reason, status.connectionState?.lastObservedState]).toEqual([reason, state]);
});

test('conditions come and go with their cause', () => {
  const template = { image: 'a:{x}', unresolved: ['{x}'] };
  const [before, status] = after(
    { ...read('sha256:a', ['package "p": no head']), template },
    read(),
  );
  expect(before.conditions.map(({ type, status }) => `${type}=${status}`)).toEqual([
    'PullPath=True',
    'PackagesSkipped=True',
    'TemplatesHaveResolved=False',
    'ResolvedImage=False',
  ]);
  expect(status.conditions).toEqual([before.conditions[0]]);
});
