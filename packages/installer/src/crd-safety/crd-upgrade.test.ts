import { expect, test } from 'vitest';
import { checkCrdUpgrade } from './crd-upgrade.ts';

const ANYTHING = { 'x-kubernetes-preserve-unknown-fields': true };
const crd = (spec, { version = 'v1', conversion = undefined } = {}) => ({
  metadata: { name: 'widgets.example.test' },
  spec: {
    conversion,
    versions: [
      {
        name: version,
        served: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      },
    ],
  },
  status: { storedVersions: [version] },
});
const fields = (properties, more = {}) => ({ type: 'object', properties, ...more });
const rule = (text) => ({ 'x-kubernetes-validations': [{ rule: text }] });

const manyDefaults = (items) =>
  fields({ a: { type: 'array', items, default: Array.from({ length: 100 }, () => ({})) } });

function check(next, spec, keepFields = false) {
  const widget = {
    apiVersion: 'example.test/v1',
    kind: 'Widget',
    metadata: { name: 'w', namespace: 'n' },
    spec,
  };
  return checkCrdUpgrade({
    live: crd(ANYTHING),
    next,
    keepFields,
    listResources: () => [[widget]],
  });
}

// prettier-ignore
test.each([
  { name: 'a new required field', schema: fields({ a: { type: 'string' } }, { required: ['a'] }), spec: {}, says: /spec: must have required property 'a'/ },
  { name: 'a new required field with a default', schema: fields({ a: { type: 'string', default: '' } }, { required: ['a'] }), spec: {} },
  { name: 'another type in a list', schema: fields({ a: { type: 'array', items: { type: 'integer' } } }), spec: { a: [1, 'x'] }, says: /spec.a\[1\]: must be integer/ },
  { name: 'another type in a map', schema: { type: 'object', additionalProperties: { type: 'string' } }, spec: { a: 1 }, says: /spec.a: must be string/ },
  { name: 'an exclusive bound that is met', schema: { type: 'integer', minimum: 0, exclusiveMinimum: true }, spec: 1 },
  { name: 'an exclusive bound that is not', schema: { type: 'integer', minimum: 0, exclusiveMinimum: true }, spec: 0, says: /must be > 0/ },
  { name: "a pattern in Go's syntax that matches", schema: { type: 'string', pattern: '(?i)^[[:alpha:]]+$' }, spec: 'aB' },
  { name: 'one that does not', schema: { type: 'string', pattern: '(?i)^[[:alpha:]]+$' }, spec: 'a1', says: /must match pattern/ },
  { name: 'a null, which is pruned', schema: fields({ a: { type: 'string' } }), spec: { a: null } },
  { name: 'a nullable null', schema: fields({ a: { type: 'string', nullable: true } }), spec: { a: null } },
  { name: 'a number or text', schema: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] }, spec: '1Gi' },
  { name: 'a broken CEL rule', schema: fields({ 'min-size': { type: 'integer' } }, rule('self.min__dash__size + 1 > 5')), spec: { 'min-size': 1 }, says: /failed rule/ },
  { name: 'a kept CEL rule', schema: fields({ a: { type: 'string' } }, rule("!has(self.b) && self.a.lowerAscii() == 'x'")), spec: { a: 'X' } },
  { name: 'a rule about changes', schema: { type: 'string', ...rule('self == oldSelf') }, spec: 'x' },
  { name: 'a CEL rule of 10^12 steps', schema: { type: 'array', ...rule(`${'self.all(x, '.repeat(6)}true${')'.repeat(6)}`) }, spec: Array(100).fill(1) },
  { name: 'a schema that refers to itself', schema: { type: 'string', allOf: [{ $ref: '#' }] }, spec: 'x' },
  { name: 'defaults that multiply', schema: manyDefaults(manyDefaults(manyDefaults(manyDefaults({})))), spec: {}, says: /defaults add up/ },
  { name: 'a dropped field in an upgrade', schema: fields({}), spec: { a: 1 } },
  { name: 'a dropped field in a rollback', schema: fields({}), spec: { a: 1 }, keepFields: true, says: /field spec.a would be dropped/ },
])('$name', async ({ schema, spec, keepFields, says }) => {
  const problems = await check(crd(schema), spec, keepFields);
  expect(problems).toMatchObject(says ? [{ blocks: true, message: expect.stringMatching(says) }] : []);
});

test('with a conversion webhook, a misfit is only a warning', async () => {
  const next = crd({ type: 'string' }, { conversion: { strategy: 'Webhook' } });
  expect(await check(next, 1)).toMatchObject([{ blocks: false }]);
});

test('a stored version may not go', async () => {
  const [problem] = await check(crd(ANYTHING, { version: 'v2' }), {});
  expect(problem.message).toMatch(
    /^risk of data loss updating "widgets.example.test": new CRD removes version v1 /,
  );
});

test('an unchanged schema lists no objects', async () => {
  const listResources = () => expect.unreachable();
  expect(
    await checkCrdUpgrade({ live: crd(ANYTHING), next: crd(ANYTHING), listResources }),
  ).toEqual([]);
});
