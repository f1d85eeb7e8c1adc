import { WIDGET_CRD, widgetCsv } from '@olm-ts/testing/bundle-files';
import { expect, test } from 'vitest';
import { relatedImagesOf, renderProperties } from './properties.ts';

const gvk = (type, group, kind, version) => ({ type, value: { group, kind, version } });
const PACKAGE = { type: 'olm.package', value: { packageName: 'widget', version: '1.0.0' } };
const render = (sources) =>
  renderProperties({ package: 'widget', csv: widgetCsv(), manifests: [], ...sources });

test('provides every version of every CRD, once and in order', () => {
  const versions = [{ name: 'v2', served: false }, { name: 'v1' }];
  const manifests = [{ ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, versions, version: 'v1' } }];
  const declared = [
    { type: 'olm.gvk', value: { version: 'v1', kind: 'Widget', group: 'example.test' } },
  ];
  expect(render({ manifests, declared })).toEqual([
    gvk('olm.gvk', 'example.test', 'Widget', 'v1'),
    gvk('olm.gvk', 'example.test', 'Widget', 'v2'),
    PACKAGE,
  ]);
});

test('requires what the CSV requires, but not its native APIs', () => {
  const csv = widgetCsv({
    customresourcedefinitions: { required: [{ name: 'as.a.test', kind: 'A', version: 'v1' }] },
    apiservicedefinitions: { required: [{ group: 'b.test', kind: 'B', version: 'v1' }] },
    nativeAPIs: [{ group: 'c.test', kind: 'C', version: 'v1' }],
  });
  expect(render({ csv })).toEqual([
    gvk('olm.gvk.required', 'a.test', 'A', 'v1'),
    gvk('olm.gvk.required', 'b.test', 'B', 'v1'),
    PACKAGE,
  ]);
});

test.each([
  [gvk('olm.gvk', 'g', 'K', 'v1'), gvk('olm.gvk.required', 'g', 'K', 'v1')],
  [
    { type: 'olm.package', value: { packageName: 'p', version: '>1.0.0' } },
    { type: 'olm.package.required', value: { packageName: 'p', versionRange: '>1.0.0' } },
  ],
  [
    { type: 'olm.label', value: { label: 'l' } },
    { type: 'olm.label.required', value: { label: 'l' } },
  ],
  [
    { type: 'olm.constraint', value: { any: {} } },
    { type: 'olm.constraint', value: { any: {} } },
  ],
])('a dependency of type $type becomes a requirement', (dependency, property) => {
  expect(render({ dependencies: [dependency] })).toEqual(
    expect.arrayContaining([property, PACKAGE]),
  );
});

test('the olm.properties annotation may override the package, unless it is malformed', () => {
  const own = { type: 'olm.package', value: { packageName: 'widget', version: '9.0.0' } };
  const annotated = (text) => render({ csv: widgetCsv({}, { 'olm.properties': text }) });
  expect(annotated(JSON.stringify([own]))).toEqual([own]);
  expect(annotated('[{')).toEqual([PACKAGE]);
});

test('lists related images, its own and those that it runs, each once', () => {
  const csv = widgetCsv({
    relatedImages: [
      { name: 'operand', image: 'r.test/operand:1' },
      { name: 'own', image: 'r.test/bundle:1' },
    ],
  });
  expect(relatedImagesOf({ csv, image: 'r.test/bundle:1' })).toEqual([
    { name: 'own', image: 'r.test/bundle:1' },
    { name: '', image: 'r.test/manager:1' },
    { name: 'operand', image: 'r.test/operand:1' },
  ]);
});
