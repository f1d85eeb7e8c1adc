import { expect, test } from 'vitest';
import { isTrusted, originOf } from './provenance.ts';

const visible = { namespace: 'team', globalNamespace: 'olm' };
const csvStep = (manifest) => ({
  resolving: 'app.v1',
  resource: { kind: 'ClusterServiceVersion', name: 'app.v1', manifest: JSON.stringify(manifest) },
});

test.each([
  { storedIn: 'olm', checksum: undefined, want: true },
  { storedIn: 'team', checksum: 'abc', want: true },
  { storedIn: 'team', checksum: undefined, want: false },
])('a bundle in $storedIn with checksum $checksum is trusted: $want', (row) => {
  const step = csvStep({ checksum: row.checksum });
  expect(isTrusted([step], step, row.storedIn, visible)).toBe(row.want);
});

test("a bundle in another tenant's namespace is refused", () => {
  const step = csvStep({ checksum: 'abc' });
  expect(() => isTrusted([step], step, 'other', visible)).toThrow('refers to namespace other');
});

const global = { namespace: 'olm', name: 'chunk', package: 'app', csvName: 'app.v1' };
const local = { ...global, namespace: 'team' };
const another = { ...global, csvName: 'db.v1' };

test.each([
  ['one global bundle', global, global, { package: 'app' }],
  ["the namespace's own bundle", local, local, { namespace: 'team' }],
  ['a CRD that the step holds itself', global, undefined, { namespace: 'team' }],
  ['a CSV that the step holds itself', undefined, global, { namespace: 'team' }],
  ['two global bundles', global, { ...global, name: 'other' }, { namespace: 'team' }],
  ['the global bundle of another CSV', another, another, { namespace: 'team' }],
])('the origin of %s', (_, csvSource, crdSource, want) => {
  const loaded = (kind, name, source) => ({
    step: { resolving: 'app.v1' },
    object: { kind, metadata: { name } },
    source,
  });
  const steps = [
    loaded('ClusterServiceVersion', 'app.v1', csvSource),
    loaded('CustomResourceDefinition', 'widgets.app.test', crdSource),
  ];
  expect(originOf('app.v1', steps, visible)).toEqual(want);
});
