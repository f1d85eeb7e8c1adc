import { expect, test } from 'vitest';
import { ANYTHING } from './pruning.ts';
import { createMisfitCheck } from './violations.ts';

const fields = (properties, more = {}) => ({ type: 'object', properties, ...more });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const text = (more = {}) => ({ type: 'string', ...more });
const integer = (more = {}) => ({ type: 'integer', ...more });
const rule = (rule, message?) => ({ 'x-kubernetes-validations': [{ rule, message }] });
const SET = { 'x-kubernetes-list-type': 'set' };
const BY_NAME = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };
const manyDefaults = (items) =>
  fields({ a: list(items, { default: Array.from({ length: 100 }, () => ({})) }) });

const misfits = (live, next, spec) =>
  createMisfitCheck(fields({ spec: live }), fields({ spec: next }))({ spec });

// prettier-ignore
test.each([
  { name: 'a new required field', schema: fields({ a: text() }, { required: ['a'] }), spec: {}, says: /spec: must have required property 'a'/ },
  { name: 'a new required field with a default', schema: fields({ a: text({ default: '' }) }, { required: ['a'] }), spec: {} },
  { name: 'another type in a list', schema: list(integer()), spec: [1, 'x'], says: /spec\[1\]: must be integer/ },
  { name: 'another type in a map', schema: { type: 'object', additionalProperties: text() }, spec: { 'a.b': 1 }, says: /spec\["a.b"\]: must be string/ },
  { name: 'an exclusive bound that is met', schema: integer({ minimum: 0, exclusiveMinimum: true }), spec: 1 },
  { name: 'an exclusive bound that is not', schema: integer({ minimum: 0, exclusiveMinimum: true }), spec: 0, says: /must be > 0/ },
  { name: 'a multiple of a fraction', schema: { type: 'number', multipleOf: 0.1 }, spec: 0.3 },
  { name: 'no multiple', schema: integer({ multipleOf: 2 ** 30 }), spec: 2 ** 30 + 1, says: /multiple of 1073741824/ },
  { name: 'a number past int32', schema: integer({ format: 'int32' }), spec: 2 ** 31 },
  { name: 'a length in characters', schema: text({ maxLength: 1 }), spec: '😀' },
  { name: 'a choice that is gone', schema: text({ enum: ['a', 'b'] }), spec: 'c', says: /allowed values: \["a","b"\]/ },
  { name: "a pattern in Go's syntax that matches", schema: text({ pattern: '(?i)^[[:alpha:]]+$' }), spec: 'aB' },
  { name: 'one that does not', schema: text({ pattern: '(?i)^[[:alpha:]]+$' }), spec: 'a1', says: /must match pattern/ },
  { name: 'a duration in words', schema: text({ format: 'duration' }), spec: '3 days' },
  { name: 'a day that does not exist', schema: text({ format: 'date' }), spec: '2023-02-29', says: /format "date"/ },
  { name: 'a null, which is pruned', schema: fields({ a: text() }), spec: { a: null } },
  { name: 'a null in a map, likewise', schema: { type: 'object', additionalProperties: text() }, spec: { a: null } },
  { name: 'a null in a list, which is not', schema: list(text()), spec: [null], says: /spec\[0\]: must not be null/ },
  { name: 'a nullable null', schema: fields({ a: text({ nullable: true }) }), spec: { a: null } },
  { name: 'a number or text', schema: { 'x-kubernetes-int-or-string': true, anyOf: [integer(), text()] }, spec: '1Gi' },
  { name: 'neither', schema: { 'x-kubernetes-int-or-string': true }, spec: 1.5, says: /must be integer,string/ },
  { name: 'both of two alternatives', schema: fields({}, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }), spec: { a: 1, b: 1 }, says: /exactly one/ },
  { name: 'a repeat in a set', schema: list(text(), SET), spec: ['a', 'b', 'a'], says: /spec\[2\]: must not repeat an earlier item/ },
  { name: 'a repeated key', schema: list(fields({}), BY_NAME), spec: [{ name: 'a', b: 1 }, { name: 'a' }], says: /must not repeat the name/ },
  { name: 'an embedded resource with no kind', schema: fields({}, { 'x-kubernetes-embedded-resource': true }), spec: { apiVersion: 'v1' }, says: /'kind'/ },
  { name: 'a broken rule', schema: fields({ 'min-size': integer() }, rule('self.min__dash__size + 1 > 5')), spec: { 'min-size': 1 }, says: /failed rule/ },
  { name: 'a kept rule', schema: fields({ a: text() }, rule("!has(self.b) && self.a.lowerAscii() == 'x'")), spec: { a: 'X' } },
  { name: 'a rule on a duration', schema: text({ format: 'duration', ...rule("self == duration('24h')") }), spec: '1d' },
  { name: 'a broken one', schema: text({ format: 'duration', ...rule("self < duration('24h')") }), spec: '1d', says: /failed rule/ },
  { name: 'a broken rule on a date', schema: text({ format: 'date', ...rule("self > timestamp('2020-01-01T00:00:00Z')", 'too early') }), spec: '2019-12-31', says: /spec: too early/ },
  { name: 'a rule that reads an absent field', schema: fields({ a: integer() }, rule('self.a > 0')), spec: {}, says: /field not found: a/ },
  { name: 'a rule that compares sets', schema: list(text(), { ...SET, ...rule("self == ['b', 'a']") }), spec: ['a', 'b'] },
  { name: 'a rule that splits with a limit', schema: text(rule("self.split(',', 2)[1] == 'b,c'")), spec: 'a,b,c' },
  { name: "a rule that needs Kubernetes' libraries", schema: fields({}, rule("self.a == 1 || isURL('https://a')")), spec: {} },
  { name: 'a rule about changes', schema: text(rule("self != '' && self == oldSelf")), spec: '' },
  { name: 'a rule of 10^12 steps', schema: { type: 'array', ...rule(`${'self.all(x, '.repeat(6)}true${')'.repeat(6)}`) }, spec: Array(100).fill(1) },
  { name: 'a schema that refers to itself', schema: text({ allOf: [{ $ref: '#' }] }), spec: 'x' },
  { name: 'a malformed schema', schema: text({ pattern: '(' }), spec: 'x' },
  { name: 'defaults that multiply', schema: manyDefaults(manyDefaults(manyDefaults(manyDefaults({})))), spec: {}, says: /defaults add up/ },
])('$name', async ({ schema, spec, says }) => {
  expect(await misfits(ANYTHING, schema, spec)).toEqual(says ? [expect.stringMatching(says)] : []);
});

// prettier-ignore
test.each([
  { name: 'the same missing field', live: fields({}, { required: ['a'] }), next: fields({}, { required: ['a'], description: 'New.' }), spec: {} },
  { name: 'a second missing field', live: fields({}, { required: ['a'] }), next: fields({}, { required: ['a', 'b'] }), spec: {}, says: /'b'/ },
  { name: 'another missing field', live: fields({}, { required: ['a'] }), next: fields({}, { required: ['b'] }), spec: {}, says: /'b'/ },
  { name: 'a limit that was already passed', live: integer({ maximum: 5 }), next: integer({ maximum: 3 }), spec: 7 },
  { name: 'a new misfit behind an old one', live: list(integer({ maximum: 5 })), next: list(integer({ maximum: 3 })), spec: [7, 4], says: /spec\[1\]/ },
  { name: 'a reworded rule', live: integer(rule('self < 5', 'Small.')), next: integer(rule('self <= 4', 'Smaller.')), spec: 7 },
  { name: 'a rule in place of a pattern', live: text({ pattern: '^a' }), next: text(rule("self.startsWith('a')")), spec: 'b' },
])('a misfit that was there does not count: $name', async ({ live, next, spec, says }) => {
  expect(await misfits(live, next, spec)).toEqual(says ? [expect.stringMatching(says)] : []);
});
