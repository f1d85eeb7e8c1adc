import { widgetCsv } from '@olm-ts/testing/bundle-files';
import { expect, test } from 'vitest';
import { normalizeCsv } from './csv.ts';

const installing = (template) => ({
  install: {
    strategy: 'deployment',
    spec: { deployments: [{ name: 'a', spec: { selector: {}, template } }] },
  },
});

test('leaves a correct CSV as it is', () => {
  expect(normalizeCsv(widgetCsv())).toEqual({ csv: widgetCsv(), warnings: [] });
});

test.each([
  {
    name: 'drops an unknown field',
    given: { surprise: 1 },
    want: {},
    warning: /spec.surprise is not a known/,
  },
  {
    name: 'matches keys in any case',
    given: { Provider: { Name: 'x' } },
    want: { provider: { name: 'x' } },
    warning: /should be spelled "provider"/,
  },
  {
    name: 'prefers the exact key',
    given: { DisplayName: 'other' },
    want: {},
    warning: /should be spelled/,
  },
  {
    name: 'reads a number as text',
    given: { keywords: [5] },
    want: { keywords: ['5'] },
    warning: /in quotes/,
  },
  { name: 'drops what is null', given: { maturity: null, links: null }, want: {} },
  {
    name: 'fills in required text',
    given: { icon: [{}] },
    want: { icon: [{ base64data: '', mediatype: '' }] },
  },
  {
    name: 'mends nulls inside a Deployment, and keeps what it does not know',
    given: installing({
      metadata: { creationTimestamp: null, labels: { a: null } },
      spec: { future: 1 },
    }),
    want: installing({ metadata: { labels: { a: '' } }, spec: { future: 1 } }),
  },
])('$name', ({ given, want, warning }) => {
  const { csv, warnings } = normalizeCsv(widgetCsv(given));
  expect(csv).toEqual(widgetCsv(want));
  expect(warnings.join('\n')).toMatch(warning ?? /^$/);
});

test('makes an exported CSV portable', () => {
  const exported = {
    ...widgetCsv({}, { empty: null }),
    apiVersion: 'v1alpha1',
    status: { phase: 'Succeeded' },
  };
  Object.assign(exported.metadata, { uid: 'u', resourceVersion: '9', ownerReferences: [{}] });
  const { csv, warnings } = normalizeCsv(exported);
  expect(csv).toEqual(widgetCsv({}, { empty: '' }));
  expect(warnings).toEqual([expect.stringContaining('apiVersion')]);
});

test.each([
  { given: widgetCsv({ keywords: 'one' }), path: 'spec.keywords' },
  {
    given: widgetCsv({ webhookdefinitions: [{ type: 'Other' }] }),
    path: 'spec.webhookdefinitions[0].type',
  },
  { given: widgetCsv({}, { big: 'x'.repeat(300_000) }), path: 'metadata.annotations' },
  { given: { kind: 'ClusterServiceVersion' }, path: 'metadata.name' },
])('refuses what the API server would, at $path', ({ given, path }) => {
  expect(() => normalizeCsv(given)).toThrow(path);
});
