import { describe, expect, test } from 'vitest';
import { decideCrdWrite } from './decide.ts';
import { recordedOwners } from './origin.ts';
import { isStillLost, lostInRoundTrip, traceOfLoss } from './round-trip.ts';
import { crdStateOf, withState } from './state.ts';
import {
  afterChange,
  dueChange,
  withConverter,
  withoutConverter,
  withoutReopened,
  withoutSeal,
  withReopened,
  withStorage,
} from './transitions.ts';
import { isReadOnly, refusingDroppedFields } from './versions.ts';

const webhookIn = (namespace) => ({
  strategy: 'Webhook',
  webhook: { clientConfig: { service: { namespace, name: 'app-service' } } },
});

/** Each version lists its fields as `name` or `name:type`. The last one is stored. */
function crd(fields, { stored = undefined, ...spec } = {}) {
  const names = Object.keys(fields);
  const versions = names.map((name) => {
    const entries = fields[name].map((field) => field.split(':'));
    const properties = Object.fromEntries(
      entries.map(([key, type = 'integer']) => [key, { type }]),
    );
    const schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
    return {
      name,
      served: true,
      storage: name === names.at(-1),
      schema: { openAPIV3Schema: schema },
    };
  });
  return {
    metadata: { name: 'widgets.example.test' },
    spec: { scope: 'Namespaced', names: { kind: 'Widget' }, versions, ...spec },
    status: { storedVersions: stored ?? names.slice(-1) },
  };
}
const converted = (fields, more = {}) => crd(fields, { conversion: webhookIn('a'), ...more });
const app = (major, { namespace = 'a', uses = ['v1'], converts = false } = {}) => ({
  namespace,
  name: `app.v${major}.0.0`,
  version: `${major}.0.0`,
  uses,
  converter: converts ? webhookIn(namespace) : undefined,
});
const converter = (major) => app(major, { converts: true });

/** Such as `v1*(size) v2!(capacity) Webhook`: * is stored, ! read-only and - not served. */
function summary({ spec }) {
  const versions = spec.versions.map((version) => {
    const marks = [version.storage && '*', isReadOnly(version) && '!', !version.served && '-'];
    const fields = Object.keys(version.schema.openAPIV3Schema.properties.spec.properties);
    return `${version.name}${marks.filter(Boolean).join('')}(${fields.sort().join()})`;
  });
  return [...versions.sort(), spec.conversion?.strategy ?? 'None'].join(' ');
}

const V1 = { v1: ['size'] };
const V2 = { v2: ['capacity'] };
const BOTH = { ...V1, ...V2 };
const withKept = withState(crd({ v1: ['size', 'backup'] }), {
  definedBy: { name: 'app.v2.0.0' },
  keptFields: { v1: ['spec.backup'] },
});

const unserved = converted(BOTH, { stored: ['v1', 'v2'] });
unserved.spec.versions[0].served = false;
const reopened = withReopened(unserved);

describe('decideCrdWrite', () => {
  // prettier-ignore
  test.each([
    { name: 'a first install fails conversions until its pod runs', wanted: crd(BOTH), owner: converter(1), want: 'v1(size) v2*(capacity) Webhook' },
    { name: 'versions with no converter get the fields of each other', wanted: crd(BOTH), want: 'v1(capacity,size) v2*(capacity,size) None' },
    { name: 'also in an upgrade', live: crd(BOTH), wanted: crd(BOTH), want: 'v1(capacity,size) v2*(capacity,size) None' },
    { name: 'a version that a killed migration left served is closed', live: reopened, wanted: unserved, owner: converter(2), others: [converter(1)], want: 'v1-(size) v2*(capacity) Webhook' },
    { name: 'a dropped field is kept, held or not', live: crd({ v1: ['size', 'backup'] }), wanted: crd(V1), facts: { held: { v1: [] } }, want: 'v1*(backup,size) None' },
    { name: 'a later write drops it', live: withKept, wanted: crd(V1), owner: app(3), others: [app(2)], facts: { held: { v1: [] } }, want: 'v1*(size) None' },
    { name: 'not while an object holds it', live: withKept, wanted: crd(V1), owner: app(3), others: [app(2)], facts: { held: { v1: ['spec.backup'] } }, want: 'v1*(backup,size) None' },
    { name: 'not if the objects cannot be read', live: withKept, wanted: crd(V1), owner: app(3), others: [app(2)], want: 'v1*(backup,size) None' },
    { name: 'not while the old operator runs elsewhere', live: withKept, wanted: crd(V1), owner: app(3), others: [app(1, { namespace: 'b' })], facts: { held: { v1: [] } }, want: 'v1*(backup,size) None' },
    { name: 'a first converter leaves storage where it is', live: crd(V1), wanted: crd(BOTH), owner: converter(2), want: 'v1*(size) v2(capacity) Webhook' },
    { name: 'a kept field has room in every converted version', live: crd({ v1: ['size', 'backup'] }), wanted: crd(BOTH), owner: converter(2), want: 'v1*(backup,size) v2(backup,capacity) Webhook' },
    { name: 'a version that the running converter does not know takes no writes', live: converted(V1), wanted: crd(BOTH), owner: converter(2), others: [converter(1)], want: 'v1*(size) v2!(capacity) Webhook' },
    { name: 'relabelled versions have the same fields', live: crd(V1), wanted: crd(V2), want: 'v1(capacity,size) v2*(capacity,size) None' },
    { name: 'a converter that an operator set up itself stays', live: converted(BOTH), wanted: crd(BOTH), want: 'v1(size) v2*(capacity) Webhook' },
    { name: 'a newer install elsewhere keeps its definition', live: crd({ v1: ['size', 'new'] }), wanted: crd({ v1: ['size', 'old'] }), owner: app(1), others: [app(2, { namespace: 'b' })], want: 'v1*(new,old,size) None' },
  ])('$name', ({ live, wanted, owner = app(2), others = live ? [app(1)] : [], facts, want }) => {
    const { crd: written, refusals } = decideCrdWrite({ live, wanted, owner, others }, facts);
    expect(refusals).toEqual([]);
    expect(summary(written)).toBe(want);
    expect(recordedOwners(written)).toHaveLength(others.length + 1);
  });

  const newer = [app(3, { namespace: 'b' })];
  // prettier-ignore
  test.each([
    { live: { ...crd(V1), metadata: { name: 'w', deletionTimestamp: 'now' } }, says: /is being deleted/ },
    { live: crd(V1, { scope: 'Cluster' }), says: /scope .* cannot change from Cluster/ },
    { live: crd(V2), others: newer, says: /b\/app.v3.0.0, and no longer serves v1/ },
    { live: crd({ v1: ['size:string'] }), others: newer, says: /spec.size is now of type string/ },
    { live: crd(V1), owner: converter(2), others: newer, says: /redirect/ },
    { live: converted(BOTH), wanted: crd(BOTH), others: [converter(1)], says: /need a converter between v1 and v2/ },
    { live: decideCrdWrite({ live: crd(V1), wanted: crd(BOTH), owner: converter(2), others: [app(1)] }).crd, wanted: crd(V2), owner: app(3), others: [app(1), converter(2)], says: /need a converter between v2 and v1/ },
    { live: withoutConverter(converted(BOTH), []), says: /need a converter between v1 and v2/ },
  ])('refuses with $says', ({ live, wanted = crd(V1), owner = app(2), others = [], says }) => {
    const { refusals } = decideCrdWrite({ live, wanted, owner, others }, { hasObjects: true });
    expect(refusals).toMatchObject([{ message: expect.stringMatching(says) }]);
  });

  // prettier-ignore
  test.each([
    { name: 'an upgrade that drops a stored version', live: converted(BOTH, { stored: ['v1', 'v2'] }), wanted: crd(V2), owner: converter(3), want: 'v2' },
    { name: 'a rollback to before the converter', live: converted(BOTH), wanted: crd(V1), owner: app(1), want: 'v1' },
    { name: 'a rollback before storage has moved', live: converted(BOTH, { stored: ['v1'] }), wanted: crd(V1), owner: app(1), want: undefined },
  ])('$name first migrates to $want', ({ want, ...write }) => {
    expect(decideCrdWrite({ ...write, others: [converter(2)] }).migrateFirst).toBe(want);
  });

  test.each([
    { holds: ['spec.size'], says: [/stored as v2 hold spec.size, .* only in v1/] },
    { holds: [], says: [] },
  ])('a first converter for relabelled objects that hold $holds', ({ holds, says }) => {
    const live = withState(crd({ v2: ['capacity', 'size'] }), {
      keptFields: { v2: ['spec.size'] },
    });
    const write = { live, wanted: crd(BOTH), owner: converter(2), others: [app(3)] };
    const { refusals } = decideCrdWrite(write, { held: { v2: holds } });
    expect(refusals).toMatchObject(says.map((it) => ({ message: expect.stringMatching(it) })));
  });

  test('a bundle cannot forge the record', () => {
    const wanted = withState(crd(V1), { withdrawn: ['v9'] });
    const { crd: written } = decideCrdWrite({ live: undefined, wanted, owner: app(1), others: [] });
    expect(crdStateOf(written).withdrawn).toBeUndefined();
  });
});

test('shared fields settle, and a later converter may not overwrite them', () => {
  const write = {
    wanted: crd(BOTH, { conversion: { strategy: 'None' } }),
    owner: app(1),
    others: [],
  };
  const live = { ...decideCrdWrite(write).crd, status: { storedVersions: ['v2'] } };
  const again = decideCrdWrite({ ...write, live }, { held: { v1: [], v2: [] } });
  expect(again).toMatchObject({ crd: live, dropsKeptFields: false, readings: [] });
  const upgrade = { ...write, live, owner: converter(2), others: [app(1)] };
  expect(decideCrdWrite(upgrade, { held: { v2: ['spec.size'] } }).refusals).toHaveLength(1);
  const unheld = decideCrdWrite(upgrade, { held: { v1: [], v2: [] } });
  expect(summary(unheld.crd)).toBe('v1(size) v2*(capacity) Webhook');
});

test.each([
  { name: 'an open version', v1: { 'x-kubernetes-preserve-unknown-fields': true } },
  { name: 'a large CRD', v1: { description: 'x'.repeat(600_000) } },
])('with $name, only the storage version gains named fields', ({ v1 }) => {
  const wanted = crd(BOTH);
  Object.assign(wanted.spec.versions[0].schema.openAPIV3Schema.properties.spec, v1);
  const written = decideCrdWrite({ wanted, owner: app(1), others: [] }).crd;
  expect(crdStateOf(written).keptFields).toEqual({ v2: ['spec.size'] });
});

test('a stored version that is not served is reopened, and closed again', () => {
  expect(summary(reopened)).toBe('v1(size) v2*(capacity) Webhook');
  expect(withoutReopened(withReopened(reopened)).spec).toEqual(unserved.spec);
});

test('validation tightens only with the last namespace to upgrade', () => {
  const specOf = ({ spec }) => spec.versions[0].schema.openAPIV3Schema.properties.spec;
  const wanted = crd(V1);
  specOf(wanted).required = ['size'];
  const required = (...others) =>
    specOf(decideCrdWrite({ live: crd(V1), wanted, owner: app(2), others }).crd).required;
  const behind = app(1, { namespace: 'b' });
  expect(required(app(1), behind)).toBeUndefined();
  expect(required(app(1), behind, app(2, { namespace: 'b' }))).toEqual(['size']);
  expect(required(app(1))).toEqual(['size']);
});

test('a version goes only when no install elsewhere uses it', () => {
  const [owner, behind] = [app(2, { uses: ['v2'] }), app(1, { namespace: 'b' })];
  const write = { live: crd(V1), wanted: crd({ v2: ['size'] }), owner, others: [app(1), behind] };
  const staged = decideCrdWrite(write).crd;
  const finished = (others) =>
    summary(afterChange(staged, dueChange(staged, owner, others), owner));
  expect(finished([app(1), behind])).toBe('v1(size) v2*(size) None');
  expect(finished([app(1)])).toBe('v2*(size) None');
});

test.each([
  { stored: ['v2'], want: 'v1-(size) v2*(capacity) None' },
  { stored: ['v1', 'v2'], want: 'v1-(size) v2*!(capacity,size) None' },
])('with $stored stored, a converter leaves $want', ({ stored, want }) => {
  const left = withoutConverter(converted(BOTH, { stored }), []);
  expect(summary(left)).toBe(want);
  expect(summary(withConverter(left, converter(1)))).toMatch(/^v1\(size\) v2\*\(.*\) Webhook$/);
});

test.each([
  { v2: ['capacity'], want: 'v1*(size) v2(capacity) Webhook' },
  { v2: ['capacity', 'more'], want: 'v1*(size) v2!(capacity,more) Webhook' },
])('once storage has left a version with $v2, it is $want', ({ v2, want }) => {
  const moved = withStorage(converted({ ...V1, v2 }), 'v1', true);
  expect(summary(withoutSeal(moved, 'v2'))).toBe(want);
});

test('a seal that a killed migration left is lifted for the outgoing operator', () => {
  const live = withStorage(converted({ ...V2, ...V1 }, { stored: ['v2'] }), 'v2', true);
  const others = [app(1, { uses: ['v1', 'v2'], converts: true })];
  const write = { live, wanted: crd(V2), owner: app(2, { uses: ['v2'] }), others };
  expect(summary(live)).toBe('v1!(size) v2*(capacity) Webhook');
  expect(summary(decideCrdWrite(write).crd)).toBe('v1(size) v2*(capacity) Webhook');
});

test('a field that is about to go is refused, and no other', () => {
  const [{ schema }] = refusingDroppedFields(withKept, crd(V1)).spec.versions;
  expect(schema.openAPIV3Schema.properties.spec.properties).toEqual({
    size: { type: 'integer' },
    backup: { type: 'integer', not: {} },
  });
});

test.each([
  { before: { a: 1, b: [{ c: 'x' }] }, after: { a: 1, b: [{}] }, lost: 'spec.b[0].c' },
  { before: { a: false }, after: { a: true }, lost: 'spec.a' },
  { before: { a: 7 }, after: { a: 0 }, lost: 'spec.a' },
  { before: { a: '1536Mi' }, after: { a: '1Gi' }, lost: 'spec.a' },
  { before: { a: '90s' }, after: { a: '1m0s' }, lost: 'spec.a' },
  { before: { a: '10.0.0.1,10.0.0.2' }, after: { a: '10.0.0.1' }, lost: 'spec.a' },
  { before: { a: '1024Mi', b: 2 }, after: { a: '1Gi', b: '2' } },
  { before: { a: '2030-01-01T01:00:00.5+01:00' }, after: { a: '2030-01-01T00:00:00Z' } },
  { before: { a: false, b: '', c: {} }, after: { added: 1 } },
  { before: { a: '60s', b: ['x', 'y'] }, after: { a: '1m0s', b: ['y', 'x'] } },
])('$before coming back as $after loses $lost', ({ before, after, lost }) => {
  expect(lostInRoundTrip({ spec: before }, { spec: after })).toBe(lost);
});

test.each([
  { change: 'nothing', spec: { size: 1, tiers: ['a'] }, minutes: 600, isLost: true },
  { change: 'another field', spec: { size: 2, tiers: ['a'] }, minutes: 9, isLost: true },
  { change: 'another field', spec: { size: 2, tiers: ['a'] }, minutes: 10, isLost: false },
  { change: 'the value', spec: { size: 1, tiers: ['b'] }, minutes: 0, isLost: false },
  { change: 'a removal', spec: { size: 1 }, minutes: 0, isLost: false },
])('after $change and $minutes minutes, a loss stands: $isLost', ({ spec, minutes, isLost }) => {
  const trace = traceOfLoss({ spec: { size: 1, tiers: ['a'] } }, 'spec.tiers[0]', new Date(0));
  expect(isStillLost(trace, { spec }, new Date(minutes * 60_000))).toBe(isLost);
});
