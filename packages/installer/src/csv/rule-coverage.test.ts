import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coverageOf, coversRule, rulesOf } from './rule-coverage.ts';

const rule = (verbs, resources, more = {}) => ({
  apiGroups: [''],
  verbs: verbs.split(' '),
  resources: resources.split(' '),
  ...more,
});
const url = (path) => ({ verbs: ['get'], nonResourceURLs: [path] });
const named = { resourceNames: ['a'] };

test.each([
  ['rules add up', [rule('get', 'pods'), rule('list', 'pods')], rule('get list', 'pods'), true],
  [
    'but not across resources',
    [rule('get', 'pods'), rule('list', 'nodes')],
    rule('get list', 'pods'),
    false,
  ],
  ['a wildcard covers a verb', [rule('*', '*')], rule('get', 'pods/log'), true],
  ['verbs never cover a wildcard', [rule('get list', 'pods')], rule('*', 'pods'), false],
  ['a resource is not its subresource', [rule('get', 'pods')], rule('get', 'pods/log'), false],
  ['a subresource of any resource', [rule('get', '*/log')], rule('get', 'pods/log'), true],
  ['all names cover one', [rule('get', 'pods')], rule('get', 'pods', named), true],
  ['one name does not cover all', [rule('get', 'pods', named)], rule('get', 'pods'), false],
  ['another group', [rule('get', 'pods')], rule('get', 'pods', { apiGroups: ['x'] }), false],
  ['a URL prefix', [url('/metrics*')], url('/metrics/cpu'), true],
  ['resources are no URLs', [rule('*', '*')], url('/metrics'), false],
])('%s', (_name, held, wanted, want) => {
  expect(coversRule(held, wanted)).toBe(want);
  expect(coverageOf(held)(wanted)).toBe(want);
});

test('an index changes no answer', () => {
  const some = (...values) => fc.subarray([...values, '*']);
  const anyRule = fc.record(
    {
      verbs: some('get', 'list'),
      apiGroups: some('', 'apps'),
      resources: some('pods', 'pods/log', '*/log'),
      resourceNames: some('a', 'b'),
      nonResourceURLs: some('/a', '/a*', '/ab'),
    },
    { requiredKeys: ['verbs'] },
  );
  const agrees = (held, wanted) => coverageOf(held)(wanted) === coversRule(held, wanted);
  fc.assert(fc.property(fc.array(anyRule), anyRule, agrees), { seed: 1, numRuns: 500 });
});

test.each(['apiGroups', 'resources', 'resourceNames'])(
  'rules that differ in %s are not each compared with all',
  (field) => {
    let looks = 0;
    const held = Array.from({ length: 500 }, (_, at) =>
      rule('get', 'pods', { [field]: [`x${at}`] }),
    );
    const counted = held.map((each) => new Proxy(each, { get: (it, key) => (looks++, it[key]) }));
    expect(held.every(coverageOf(counted))).toBe(true);
    expect(looks).toBeLessThan(held.length * 20);
  },
);

test('agrees with checking one request at a time', () => {
  const some = fc.subarray(['a', 'b', '*'], { minLength: 1 });
  const anyRule = fc.record({ verbs: some, apiGroups: some, resources: some });
  const allows = (held, request) =>
    Object.entries(request).every(([field, value]) =>
      held[field].some((each) => each === '*' || each === value),
    );
  const agrees = (held, wanted) => {
    const requests = wanted.verbs.flatMap((verbs) =>
      wanted.apiGroups.flatMap((apiGroups) =>
        wanted.resources.map((resources) => ({ verbs, apiGroups, resources })),
      ),
    );
    return (
      coversRule(held, wanted) ===
      requests.every((request) => held.some((each) => allows(each, request)))
    );
  };
  fc.assert(fc.property(fc.array(anyRule, { maxLength: 4 }), anyRule, agrees), {
    seed: 1,
    numRuns: 500,
  });
});

test.each([
  [{ kind: 'ServiceAccount', name: 'app', namespace: 'ns' }, true],
  [{ kind: 'ServiceAccount', name: 'app' }, true],
  [{ kind: 'ServiceAccount', name: 'app', namespace: 'other' }, false],
  [{ kind: 'User', name: 'system:serviceaccount:ns:app' }, true],
  [{ kind: 'Group', name: 'system:serviceaccounts:ns' }, true],
  [{ kind: 'Group', name: 'system:serviceaccounts:other' }, false],
])('a RoleBinding to %j holds: %s, and never across the cluster', (subject, holds) => {
  const binding = {
    metadata: { namespace: 'ns' },
    roleRef: { kind: 'ClusterRole', name: 'r' },
    subjects: [subject],
  };
  const rules = [rule('get', 'pods')];
  const rbac = {
    bindings: (namespace) => (namespace === 'ns' ? [binding] : []),
    rules: (_name, namespace) => (namespace ? undefined : rules),
  };
  const account = { name: 'app', namespace: 'ns' };
  expect(rulesOf(account, 'ns', rbac)).toEqual(holds ? rules : []);
  expect(rulesOf(account, undefined, rbac)).toEqual([]);
});
