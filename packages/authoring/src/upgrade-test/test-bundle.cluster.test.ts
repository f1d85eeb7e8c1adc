import { join } from 'node:path';
import { bundle, crd, filesOf, writeFiles } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { addBundle } from '../catalog/add-bundle.ts';
import { testBundle } from './test-bundle.ts';

const withFields = (...names) => ({
  type: 'object',
  properties: {
    spec: {
      type: 'object',
      properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
    },
  },
});
const NEEDED = crd('needed.test');
const thing = (name, spec) => ({
  apiVersion: 'a.test/v1',
  kind: crd('a.test').spec.names.kind,
  metadata: { name },
  spec,
});

function release(version, definition, options = {}) {
  const annotations = { 'alm-examples': JSON.stringify([thing('sample', { size: 'big' })]) };
  const built = bundle('a', version, {
    owns: [definition],
    requires: [NEEDED],
    annotations,
    ...options,
  });
  return writeFiles(filesOf(built));
}

test('follows the edge of a catalog, up to a converter, and fails on a stored field that is gone', async () => {
  const files = writeFiles({
    'crds.json': JSON.stringify(NEEDED),
    'more.json': JSON.stringify(thing('painted', { colour: 'red' })),
  });
  const catalog = join(files, 'catalog');
  await addBundle(
    catalog,
    release('1.0.0', crd('a.test', { schema: withFields('size', 'colour') })),
  );
  const converter = {
    type: 'ConversionWebhook',
    generateName: 'c.a.test',
    deploymentName: 'a',
    conversionCRDs: [crd('a.test').metadata.name],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const definition = crd('a.test', { versions: ['v1', 'v2'], schema: withFields('size') });
  definition.spec.conversion = {
    strategy: 'Webhook',
    webhook: {
      conversionReviewVersions: ['v1'],
      clientConfig: { service: { name: 'a', namespace: 'a' } },
    },
  };
  const next = release('2.0.0', definition, {
    installModes: [{ type: 'AllNamespaces', supported: true }],
    webhookdefinitions: [converter],
  });

  const report = await testBundle(next, {
    from: [catalog],
    crds: [join(files, 'crds.json')],
    apply: [join(files, 'more.json')],
    timeoutMs: 60_000,
  });
  expect(report).toMatchObject({
    passed: false,
    cases: [
      { name: 'Install a.v2.0.0', failures: [] },
      {
        name: 'Upgrade from a.v1.0.0',
        failures: [expect.stringContaining('painted holds spec.colour')],
        notes: [expect.stringContaining('as far as the converter')],
      },
    ],
  });
}, 180_000);
