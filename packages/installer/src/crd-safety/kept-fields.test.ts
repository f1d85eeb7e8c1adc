import { expect, test } from 'vitest';
import { generatedUpgrades } from '../testing/generated-schemas.ts';
import { heldPaths, keepDroppedFields } from './kept-fields.ts';
import { ANYTHING, prunedFields } from './pruning.ts';

const TEXT = { type: 'string' };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const EMBEDDED = { 'x-kubernetes-embedded-resource': true };
const fields = (properties, more = {}) => ({ type: 'object', properties, ...more });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const map = (additionalProperties) => ({ type: 'object', additionalProperties });
const root = (spec) => fields({ spec });
const keyed = (properties, required) =>
  list(fields(properties, { required }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['name', 'protocol'],
  });
const TCP = { ...TEXT, default: 'TCP' };

// prettier-ignore
test.each([
  {
    name: 'a property, neither defaulted nor required',
    live: fields({ a: { ...TEXT, default: 'x', enum: ['x'] }, b: TEXT }, { required: ['a'] }), wanted: fields({ b: TEXT }),
    spec: { a: 'x' }, kept: ['spec.a'], schema: fields({ a: { ...TEXT, enum: ['x'] }, b: TEXT }),
  },
  {
    name: 'a subtree, without its rules',
    live: fields({ a: fields({ b: TCP }, { required: ['b'], 'x-kubernetes-validations': [{ rule: "self.b != ''" }] }) }), wanted: fields({}),
    spec: { a: { b: 'x' } }, kept: ['spec.a'], schema: fields({ a: fields({ b: TEXT }) }),
  },
  {
    name: 'a list with the keys that it must have',
    live: fields({ a: keyed({ name: TEXT, protocol: TCP, b: TCP }, ['name', 'b']) }), wanted: fields({}),
    spec: { a: [] }, kept: ['spec.a'], schema: fields({ a: keyed({ name: TEXT, protocol: TCP, b: TEXT }, ['name']) }),
  },
  {
    name: 'a property in the items of a map of lists',
    live: map(list(fields({ 'a.b': TEXT }))), wanted: map(list(fields({}))),
    spec: { k: [{ 'a.b': 'x' }] }, kept: ['spec.*[*]["a.b"]'], schema: map(list(fields({ 'a.b': TEXT }))),
  },
  {
    name: 'room for it under maxProperties',
    live: fields({ a: TEXT }), wanted: fields({ b: TEXT }, { maxProperties: 1 }),
    spec: { a: 'x' }, kept: ['spec.a'], schema: fields({ a: TEXT, b: TEXT }, { maxProperties: 2 }),
  },
  {
    name: 'unknown fields, also below those that now have a name',
    live: { type: 'object', ...OPEN }, wanted: fields({ a: fields({ b: TEXT }) }),
    spec: { a: { c: 1 }, d: 1 }, kept: ['spec.*', 'spec.a.*'], schema: fields({ a: fields({ b: TEXT }, OPEN) }, OPEN),
  },
  {
    name: 'the entries of a map that became a struct',
    live: map(TEXT), wanted: fields({ a: TEXT }),
    spec: { b: 'x' }, kept: ['spec.*'], schema: fields({ a: TEXT }, OPEN),
  },
  {
    name: 'the differing fields of a struct that became a map',
    live: fields({ a: fields({ c: TEXT }), b: fields({ c: list(TEXT) }) }), wanted: map(fields({})),
    spec: { a: { c: 'x' } }, kept: ['spec.*.c'], schema: map(fields({ c: ANYTHING })),
  },
  {
    name: 'what made an object an embedded resource',
    live: fields({ a: TEXT }, EMBEDDED), wanted: fields({ a: TEXT, kind: TEXT, metadata: { type: 'object' } }),
    spec: { apiVersion: 'v1', kind: 'K', metadata: { name: 'n' } }, kept: ['spec.apiVersion', 'spec.metadata.*'],
    schema: fields({ a: TEXT, apiVersion: TEXT, kind: TEXT, metadata: { type: 'object', ...OPEN } }),
  },
])('keeps $name', ({ spec, kept, ...schemas }) => {
  const [live, wanted, schema] = [schemas.live, schemas.wanted, schemas.schema].map(root);
  expect(keepDroppedFields(live, wanted)).toEqual(expect.objectContaining({ schema, kept }));
  expect(heldPaths(live, wanted, { spec }).sort()).toEqual(kept);
  expect(prunedFields(wanted, { spec })).not.toEqual([]);
  expect(prunedFields(schema, { spec })).toEqual([]);
  expect(keepDroppedFields(schema, wanted, new Set()).schema).toBe(wanted);
});

test('keeps a null only where one is stored', () => {
  const [live, wanted] = [root({ ...TEXT, nullable: true }), root(TEXT)];
  expect(keepDroppedFields(live, wanted).kept).toEqual([]);
  const held = new Set(heldPaths(live, wanted, { spec: null }));
  expect(keepDroppedFields(live, wanted, held)).toMatchObject({
    schema: live,
    kept: ['spec=null'],
  });
});

test('cannot keep an object that becomes a string', () => {
  const { schema, unkeepable } = keepDroppedFields(root(fields({ a: TEXT })), root(TEXT));
  expect(unkeepable).toEqual(['spec']);
  expect(prunedFields(schema, { spec: { a: 'x' } })).toEqual(['spec.a']);
});

test('generated upgrades lose only what is unkeepable, and a second write changes nothing', () => {
  for (const { live, wanted, resources } of generatedUpgrades(1, 100)) {
    const stored = resources.filter((resource) => prunedFields(live, resource).length === 0);
    const keep = (from) =>
      keepDroppedFields(from, wanted, new Set(stored.flatMap((it) => heldPaths(from, wanted, it))));
    const { schema, unkeepable } = keep(live);
    if (unkeepable.length > 0) continue;
    expect(stored.flatMap((resource) => prunedFields(schema, resource))).toEqual([]);
    expect(keep(schema).schema).toEqual(schema);
  }
});
