import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convert } from './conversion.ts';
import { defineResource, z } from './index.ts';

const Site = defineResource({
  group: 'example.com',
  kind: 'Site',
  version: 'v2',
  spec: z.object({ image: z.string(), replicas: z.int().max(9), note: z.string().optional() }),
}).withVersion('v1', {
  spec: z.object({ image: z.string(), size: z.enum(['small', 'large']) }),
  toCurrent: ({ image, size }) => ({ image, replicas: size === 'large' ? 3 : 1 }),
  fromCurrent: ({ image, replicas }) => ({ image, size: replicas > 1 ? 'large' : 'small' }),
});
const [V1, V2] = ['example.com/v1', 'example.com/v2'];
const site = (spec) => ({
  apiVersion: V2,
  kind: 'Site',
  metadata: { name: 'a', annotations: {} },
  spec,
});

test('a round trip loses nothing and leaves no annotation', () => {
  const specs = fc.record(
    { image: fc.string(), replicas: fc.nat(9), note: fc.string() },
    { requiredKeys: ['image', 'replicas'], noNullPrototype: true },
  );
  const property = fc.property(specs, (spec) => {
    expect(convert(Site, convert(Site, site(spec), V1), V2)).toEqual(site(spec));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  { edit: { image: 'new' }, want: { image: 'new', replicas: 5, note: 'kept' } },
  { edit: { size: 'small' }, want: { image: 'old', replicas: 1, note: 'kept' } },
])('an edit of $edit in the old version changes only that', ({ edit, want }) => {
  const old = convert(Site, site({ image: 'old', replicas: 5, note: 'kept' }), V1);
  expect(convert(Site, { ...old, spec: { ...old.spec, ...edit } }, V2).spec).toEqual(want);
});

test.each(['{"image":"a","replicas":99}', 'no JSON'])('the annotation %s is dropped', (text) => {
  const metadata = { name: 'a', annotations: { 'olm-ts.dev/spec.v2': text } };
  const old = { apiVersion: V1, kind: 'Site', metadata, spec: { image: 'a', size: 'large' } };
  expect(convert(Site, old, V2)).toEqual(site({ image: 'a', replicas: 3 }));
});
