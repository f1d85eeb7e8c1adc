import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { diff, merge, recordFields } from './index.ts';

const of = (apiVersion, kind) => (fields) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name: 'app', ...fields.metadata },
});
const deployment = (spec) => of('apps/v1', 'Deployment')({ spec });
const pod = (spec) => of('v1', 'Pod')({ spec });
const container = (fields) => pod({ containers: [{ name: 'app', ...fields }] });
const service = (spec) => of('v1', 'Service')({ spec });
const configMap = (data) => of('v1', 'ConfigMap')({ data });
const secret = (stringData) => of('v1', 'Secret')({ stringData });
const role = of('rbac.authorization.k8s.io/v1', 'ClusterRole');
const monitor = (spec) => of('example.com/v1', 'Monitor')({ spec });
const injected = (caBundle, timeoutSeconds) =>
  of(
    'admissionregistration.k8s.io/v1',
    'ValidatingWebhookConfiguration',
  )({
    webhooks: [{ name: 'check', timeoutSeconds, clientConfig: { caBundle } }],
  });
const env = (...names) => ({ env: names.map((name) => ({ name, value: '1' })) });
const rule = (verb) => ({ verbs: [verb] });
const startingValues = ['data', 'spec.replicas'];

// prettier-ignore
test.each([
  // What is tested, what we asked for, the live object, what we ask for now, and the result.
  ['a variable goes, and a stranger keeps its place', container(env('A', 'B')), container(env('X', 'A', 'B', 'Y')), container(env('B', 'C')), container(env('X', 'B', 'Y', 'C'))],
  ['our last variable goes, and theirs stays', container(env('A')), container(env('A', 'X')), container({}), container(env('X'))],
  ['arguments go', container({ args: ['-x'] }), container({ args: ['-x'] }), container({}), container({})],
  ['a probe goes with its defaults', container({ livenessProbe: { grpc: { port: 1 } } }), container({ livenessProbe: { grpc: { port: 1 }, periodSeconds: 10 } }), container({}), container({})],
  ['a value takes the place of a reference', container({}), container({ env: [{ name: 'A', valueFrom: { fieldRef: {} } }] }), container(env('A')), container(env('A'))],
  ['a toleration goes, however it was spelt', pod({ tolerations: [{ value: '', key: 'a' }] }), pod({ tolerations: [{ key: 'a' }, { key: 'x' }] }), pod({}), pod({ tolerations: [{ key: 'x' }] })],
  ['an account goes with its alias', pod({ serviceAccountName: 'a' }), pod({ serviceAccountName: 'a', serviceAccount: 'a' }), pod({}), pod({})],
  ['a strategy goes with its defaults', deployment({}), deployment({ strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } }), deployment({ strategy: { type: 'Recreate' } }), deployment({ strategy: { type: 'Recreate' } })],
  ['a scaled count stays', deployment({ replicas: 1 }), deployment({ replicas: 3 }), deployment({ replicas: 1 }), deployment({ replicas: 3 })],
  ['a scaled count stays when we ask for none', deployment({ replicas: 1 }), deployment({ replicas: 3 }), deployment({}), deployment({ replicas: 3 })],
  ['a new count applies', deployment({ replicas: 1 }), deployment({ replicas: 3 }), deployment({ replicas: 2 }), deployment({ replicas: 2 })],
  ['a filled placeholder stays', configMap({ a: 'TODO', b: '1', c: '1' }), configMap({ a: 'mine', b: '1', c: '1', x: '1' }), configMap({ a: 'TODO', b: '2' }), configMap({ a: 'mine', b: '2', x: '1' })],
  ['an empty value replaces nobody else’s', configMap({}), configMap({ a: 'mine' }), configMap({ a: '' }), configMap({ a: 'mine' })],
  ['a port displaces another of its name', service({}), service({ ports: [{ name: 'web', port: 1 }] }), service({ ports: [{ name: 'web', port: 2 }] }), service({ ports: [{ name: 'web', port: 2 }] })],
  ['a port that gets company gets a name', service({}), service({ ports: [{ port: 1 }] }), service({ ports: [{ port: 2 }] }), service({ ports: [{ name: '1', port: 1 }, { name: '2', port: 2 }] })],
  ['an added rule is reverted', role({ rules: [rule('get')] }), role({ rules: [rule('get'), rule('*')] }), role({ rules: [rule('get')] }), role({ rules: [rule('get')] })],
  ['a rule added to none is reverted', role({}), role({ rules: [rule('*')] }), role({}), role({})],
  ['aggregated rules stay', role({ aggregationRule: {}, rules: [] }), role({ aggregationRule: {}, rules: [rule('get')] }), role({ aggregationRule: {}, rules: [] }), role({ aggregationRule: {}, rules: [rule('get')] })],
  ['an injected CA stays', injected('Cg==', 1), injected('Q0E=', 1), injected('Cg==', 2), injected('Q0E=', 2)],
  ['a field of a plain list’s item goes', monitor({ list: [{ a: 1, b: 1 }] }), monitor({ list: [{ a: 1, b: 1 }] }), monitor({ list: [{ a: 1 }] }), monitor({ list: [{ a: 1 }] })],
  ['a custom field goes with its defaults', monitor({ backup: { at: 1 } }), monitor({ backup: { at: 1, keep: 7 } }), monitor({}), monitor({})],
])('%s', (_name, before, live, desired, result) => {
  const record = recordFields(before, { startingValues });
  expect(merge(desired, live, { record, startingValues }).object).toEqual(result);
});

test('what another writer asks for too is not removed', () => {
  const [both, theirs] = [configMap({ a: '1', b: '1' }), configMap({ b: '1' })];
  const options = { record: recordFields(both), otherRecords: [recordFields(theirs)] };
  expect(merge(configMap(undefined), both, options).object).toEqual(theirs);
});

test('the record of a Secret does not depend on its values', () => {
  const recordOf = (password) => recordFields(secret({ password }), { startingValues });
  expect(recordOf('one')).toBe(recordOf('another'));
});

test('the record of a huge object fits into an annotation', () => {
  const data = Object.fromEntries(Array.from({ length: 20_000 }, (_, key) => [key, '']));
  expect(recordFields(configMap(data), { startingValues }).length).toBeLessThan(50_000);
});

describe('for any two versions, and any additions in between', () => {
  const mapOf = (...keys) =>
    fc.dictionary(fc.constantFrom(...keys), fc.constantFrom('1', '2'), { noNullPrototype: true });
  const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
  const listed = (map = {}) => Object.entries(map).map(([name, value]) => ({ name, value }));
  const choices = (...keys) =>
    fc.record({
      labels: optional(mapOf(...keys)),
      env: optional(mapOf(...keys)),
      limits: optional(mapOf(...keys)),
      tolerations: fc.shuffledSubarray(keys),
      sidecars: fc.shuffledSubarray(keys),
    });
  const version = fc.record({ ours: choices('a', 'b', 'c'), args: fc.subarray(['-x', '-y']) });
  const nobody = { tolerations: [], sidecars: [] };

  function build({ ours, args }, theirs: Record<string, never> | typeof ours = nobody) {
    const joined = (name) => (ours[name] ?? theirs[name]) && { ...ours[name], ...theirs[name] };
    const app = {
      name: 'app',
      args,
      env: listed(joined('env')),
      resources: { limits: joined('limits') },
    };
    const spec = {
      containers: [app, ...[...ours.sidecars, ...theirs.sidecars].map((name) => ({ name }))],
      tolerations: [...ours.tolerations, ...theirs.tolerations].map((key) => ({ key })),
    };
    const object = of('v1', 'Pod')({ metadata: { labels: joined('labels') }, spec });
    // As the server stores it.
    return JSON.parse(
      JSON.stringify(object, (_key, value) => (value?.length === 0 ? undefined : value)),
    );
  }

  test('the result is the new version with the additions, and merging again changes nothing', () => {
    const holds = fc.property(version, version, choices('x', 'y'), (before, after, theirs) => {
      const desired = build(after);
      const live = build(before, theirs);
      const { object } = merge(desired, live, { record: recordFields(build(before)) });
      const expected = build(after, theirs);
      expect([...diff(expected, object), ...diff(object, expected)]).toEqual([]);
      expect(merge(desired, object, { record: recordFields(desired) }).object).toEqual(object);
      expect(live).toEqual(build(before, theirs));
    });
    fc.assert(holds, { seed: 1, numRuns: 500 });
  });
});
