import { crd, csv } from '@olm-ts/testing/objects';
import { expect, test } from 'vitest';
import { admissionFaults } from './admission.ts';

const WEBHOOK = {
  type: 'MutatingAdmissionWebhook',
  generateName: 'a.b.test',
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
};
const hooked = (fields) => ({ webhookdefinitions: [{ ...WEBHOOK, ...fields }] });

test.each([
  [hooked({}), [crd('a.test')], undefined],
  [
    {
      container: { volumeMounts: [{ name: 'webhook-cert' }], resources: { limits: { cpu: 0.5 } } },
    },
    [],
    undefined,
  ],
  [{ container: { name: 'Manager' } }, [], 'have a name of a-z'],
  [{ container: { volumeMounts: [{ name: 'data' }] } }, [], 'mount only volumes'],
  [{ container: { resources: { limits: { memory: '1GB' } } } }, [], 'as quantities'],
  [{ pod: { restartPolicy: 'Never' } }, [], 'restartPolicy Always'],
  [{ permissions: [{ resources: ['pods'], verbs: ['get'] }] }, [], 'have apiGroups and resources'],
  [hooked({ sideEffects: 'Some' }), [], 'sideEffects None'],
  [hooked({ generateName: 'short' }), [], 'three or more parts'],
  [{}, [{ apiVersion: 'v1', kind: 'Service', metadata: { name: 'a' }, spec: {} }], 'have a port'],
  [
    {},
    [crd('a.test', { schema: { type: 'object', properties: { spec: {} } } })],
    'give a type to .spec',
  ],
])('%j', (options, manifests, fault) => {
  expect(admissionFaults(csv('a', '1.0.0', options), manifests)).toEqual(
    fault ? [expect.stringContaining(fault)] : [],
  );
});
