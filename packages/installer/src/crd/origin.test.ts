import { expect, test } from 'vitest';
import { decideCrdWrite } from './decide.ts';
import { crdStateOf } from './state.ts';

const crd = (...fields) => {
  const properties = Object.fromEntries(fields.map((name) => [name, { type: 'string' }]));
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return { metadata: { name: 'widgets.a.test' }, spec: { names: {}, versions } };
};
const app = (namespace, major, more = {}) => ({
  namespace,
  name: `app.v${major}.0.0`,
  version: `${major}.0.0`,
  uses: ['v1'],
  ...more,
});
const converter = {
  strategy: 'Webhook',
  webhook: { clientConfig: { service: { namespace: 'b', name: 'app' } } },
};
const GLOBAL = { package: 'app' };
const [A, B] = [{ namespace: 'a' }, { namespace: 'b' }];

// Namespace a installed 2.0.0 `from` somewhere and has gone. Now scoped namespace b comes.
// prettier-ignore
test.each([
  { name: 'an upgrade of the same global package', from: GLOBAL, origin: GLOBAL, want: 'writes' },
  { name: 'an earlier release of it', from: GLOBAL, origin: GLOBAL, owner: app('b', 1), want: 'stays' },
  { name: 'a converter for it', from: GLOBAL, origin: GLOBAL, owner: app('b', 3, { converter }), want: 'own rights' },
  { name: 'another global package', from: GLOBAL, origin: { package: 'other' }, want: 'own rights' },
  { name: 'its own bundle under that name', from: GLOBAL, origin: B, want: 'own rights' },
  { name: "its own bundle, over another namespace's", from: A, origin: B, want: 'own rights' },
  { name: "a global package, over another namespace's", from: A, origin: GLOBAL, want: 'own rights', after: {} },
  { name: 'its own bundle, over its own', from: B, origin: B, want: 'writes' },
  { name: 'a global upgrade, where no origin is recorded', origin: GLOBAL, want: 'writes', after: GLOBAL },
  { name: 'its own bundle, where no origin is recorded', origin: B, want: 'own rights' },
])('$name: $want', ({ from, origin, owner = app('b', 3), want, after = from }) => {
  const first = { wanted: crd('size'), owner: app('a', 2), others: [] };
  const live = decideCrdWrite({ ...first, claim: from && { origin: from, isScoped: false } }).crd;
  const claim = { origin, isScoped: true };
  const decision = decideCrdWrite({ live, wanted: crd('size', 'more'), owner, others: [], claim });
  const outcome = decision.staysFor ? 'stays' : 'writes';
  expect(decision.needsOwnRights ? 'own rights' : outcome).toBe(want);
  expect(crdStateOf(decision.crd).origin).toEqual(after);
});

const written = (more, origin, live = undefined) => {
  const wanted = crd('size');
  const claim = { origin, isScoped: false };
  return decideCrdWrite({ live, wanted, owner: app('a', 2, more), others: [], claim }).crd;
};

test('a label names the namespace that supplied a CRD, until a global package takes over', () => {
  const local = written({}, A);
  expect(local.metadata.labels['olm.supplied-by']).toBe('a');
  expect(written({}, GLOBAL, local).metadata.labels).toEqual({ 'olm.managed': 'true' });
});

test('a bundle cannot name its own supplier', () => {
  const wanted = crd('size');
  wanted.metadata.labels = { 'olm.supplied-by': 'b' };
  const live = written({}, GLOBAL);
  const { crd: next } = decideCrdWrite({ live, wanted, owner: app('a', 3), others: [] });
  expect(crdStateOf(next).origin).toEqual(GLOBAL);
});

test('a CRD that is added to a CSV from outside its bundle has that owner, but no definer', () => {
  const added = written({ isAddedTo: true }, A, written({}, A));
  expect(Object.values(added.metadata.annotations)).toEqual(['a/app.v2.0.0']);
  expect(crdStateOf(added)).toEqual({ origin: A });
});
