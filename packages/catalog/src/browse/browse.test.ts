import {
  bundle,
  catalogOf,
  channel,
  declaration,
  soundPackage,
  WIDGET,
} from '@olm-ts/testing/catalog-documents';
import { expect, test } from 'vitest';
import { graphToMermaid } from './mermaid.ts';
import { searchCatalog } from './search.ts';
import { upgradeGraph } from './upgrade-graph.ts';

const about = (value: object) => ({ type: 'olm.csv.metadata', value });
const catalog = await catalogOf([
  ...soundPackage('api', { type: 'olm.gvk', value: WIDGET }, about({ keywords: 7 })),
  ...soundPackage('shop', about({ keywords: ['widget'], provider: { name: 'Acme' } })),
  ...soundPackage('widget'),
  declaration('z'),
  channel('z', [
    { name: 'z.v1.0.0', replaces: '"]; click n0 <b>' },
    { name: 'z.v2.0.0' },
    { name: 'z.v3.0.0', replaces: 'z.v1.0.0', skips: ['z.v2.0.0'], skipRange: '<3.0.0' },
  ]),
  ...['1.0.0', '2.0.0', '3.0.0'].map((version) => bundle('z', version)),
]);

test.each([
  ['WIDGET', ['widget', 'shop', 'api']],
  ['widget acme', ['shop']],
  ['', ['api', 'shop', 'widget', 'z']],
  ['.*', []],
])('searching for "%s" finds %j', async (query, want) => {
  expect((await searchCatalog(catalog, query)).map((result) => result.package)).toEqual(want);
});

test('draws every kind of edge, and keeps names as text', () => {
  expect(graphToMermaid(upgradeGraph(catalog, 'z')).split('\n').slice(1, -3)).toEqual([
    '  n0["z.v3.0.0"]:::head',
    '  n1["z.v1.0.0"]',
    '  n2["z.v2.0.0"]',
    '  n1 --> n0',
    '  n2 -. skip .-> n0',
    '  n0range(["#60;3.0.0"]) -. skipRange .-> n0',
    '  n3["#34;#93;#59; click n0 #60;b#62;"]:::absent',
    '  n3 --> n1',
  ]);
});

test('offers what exists in place of what does not', () => {
  expect(() => upgradeGraph(catalog, 'wid')).toThrow('Did you mean "widget"?');
  expect(() => upgradeGraph(catalog, 'z', 'fast')).toThrow('Choose from: "stable"');
});
