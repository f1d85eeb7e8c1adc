import { expect, test } from 'vitest';
import { contentSource } from '../testing/sources.ts';
import { choosePullPath, pathAfterFailure, pathAskedFor } from './pull-path.ts';

const policy = (pull = 'auto') => ({
  pull,
  globalCatalogNamespace: 'olm',
  allowedRegistries: ['Allowed.test'],
});

test.each([
  { name: 'a global catalog', namespace: 'olm', want: 'direct' },
  { name: "a tenant's catalog", want: 'node' },
  { name: 'an allowed registry', registry: 'allowed.test', want: 'direct' },
  { name: 'another port of an allowed host', registry: 'allowed.test:8080', want: 'node' },
  { name: 'a global catalog under mirrors', namespace: 'olm', rule: 'Mirror m', want: 'node' },
  {
    name: 'an allowed registry under mirrors',
    registry: 'allowed.test',
    rule: 'Mirror m',
    want: 'node',
  },
  { name: 'anything with --pull=direct', pull: 'direct', rule: 'Mirror m', want: 'direct' },
  { name: 'anything with --pull=node', pull: 'node', namespace: 'olm', want: 'node' },
  { name: 'a global catalog on CRI-O', namespace: 'olm', criO: 'CRI-O', want: 'node' },
  { name: 'an allowed registry on CRI-O', registry: 'allowed.test', criO: 'CRI-O', want: 'direct' },
])(
  '$name is pulled $want',
  ({ namespace = 'team', registry = 'r.test', pull, rule, criO, want }) => {
    const rules = { declaredIn: rule, mayHavePolicy: criO };
    expect(choosePullPath(contentSource({ namespace }), registry, policy(pull), rules).way).toBe(
      want,
    );
  },
);

test.each([
  ['it says so', 'auto', 'node'],
  [undefined, 'auto', undefined],
  ['it says so', 'direct', undefined],
])(
  'a source that needs a node because %s, with --pull=%s, asks for %s',
  (needsNode, pull, want) => {
    expect(pathAskedFor(contentSource({ needsNode }), policy(pull))?.way).toBe(want);
  },
);

test.each([
  ['LOGIN_REFUSED', 'auto', 'node'],
  ['REGISTRY_UNREACHABLE', 'auto', 'node'],
  ['CATALOG_NOT_FILE_BASED', 'auto', 'node'],
  ['REGISTRY_BUSY', 'auto', 'node'],
  ['IMAGE_NOT_FOUND', 'auto', 'node'],
  ['DIGEST_MISMATCH', 'auto', undefined],
  ['LOGIN_REFUSED', 'direct', undefined],
])('after %s with --pull=%s comes %s', (code, pull, want) => {
  expect(pathAfterFailure({ code }, policy(pull))?.way).toBe(want);
});
