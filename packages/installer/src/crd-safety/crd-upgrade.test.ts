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
