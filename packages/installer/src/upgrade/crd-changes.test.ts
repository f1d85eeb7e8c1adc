import { crd } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { decideCrdWrite } from '../crd/decide.ts';
import { crdChanges, safeguards } from './crd-changes.ts';

const widgets = (options) => crd('example.test', options);
const withFields = (properties, rest = {}) =>
  widgets({ schema: { type: 'object', properties, ...rest } });
const size = { type: 'integer' };

test.each([
  [undefined, widgets(), ['is new']],
  [
    widgets(),
    widgets({ versions: ['v2'] }),
    ['removes version v1', 'adds version v2', 'stores version v2'],
  ],
  [withFields({ size }), withFields({ size: { ...size, description: 'How big.' } }), []],
  [
    withFields({ size }),
    withFields({ size: { ...size, maximum: 3 } }, { required: ['size'] }),
    ['changes the rules of v1.size', 'requires v1.size'],
  ],
  [
    withFields({ size }),
    withFields({ sizes: { type: 'array', items: size } }),
    ['removes v1.size', 'adds v1.sizes'],
  ],
])('describes CRD change %#', (live, next, changes) => {
  expect(crdChanges(live, next)).toEqual(changes);
});

test('says which fields are kept, and which objects are migrated', () => {
  const storing = (name, properties) => ({
    metadata: { name: 'widgets.example.test' },
    spec: {
      names: {},
      versions: [
        {
          name,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties } },
        },
      ],
    },
    status: { storedVersions: [name] },
  });
  const [live, wanted] = [storing('v1', { size: { type: 'integer' } }), storing('v2', {})];
  expect(safeguards(decideCrdWrite({ live, wanted, owner: undefined, others: [] }))).toEqual([
    'keeps v2.size for the objects that hold it',
    'migrates stored objects from v1 to v2, unless one would lose a value',
  ]);
});
