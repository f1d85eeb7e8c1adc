import { expect, test } from 'vitest';
import { catalogSource, IMAGE, polling } from '../testing/catalog-sources.ts';
import {
  catalogLocationOf,
  expandImageTemplate,
  pollingOf,
  setsScheduling,
} from './source-spec.ts';
import { unpackTimingOf } from './unpack-timing.ts';

const invalid = (text) => ({ type: 'invalid', problem: expect.stringContaining(text) });

test.each([
  [{}, { type: 'image', image: IMAGE }],
  [{ address: 'a:1' }, { type: 'address', address: 'a:1', image: IMAGE }],
  [
    { sourceType: 'internal', configMap: 'c' },
    { type: 'configMap', name: 'c' },
  ],
  [{ image: '' }, invalid('image and address unset')],
  [{ sourceType: 'configmap' }, invalid('configmap name unset')],
  [{ sourceType: 'http' }, invalid('unknown sourcetype: http')],
])('the content of %j is at %j', (spec, want) => {
  expect(catalogLocationOf(catalogSource(spec))).toEqual(want);
});

test.each([
  [{ updateStrategy: {} }, {}],
  [polling('1h30m'), { intervalMs: 5_400_000 }],
  [polling('1ms'), { intervalMs: 1000 }],
  [
    polling('45 minutes'),
    {
      intervalMs: 900_000,
      problem: expect.stringContaining('unknown unit " minutes" in duration "45 minutes"'),
    },
  ],
  [{ ...polling('1m'), image: 'r.test/a@sha256:1' }, {}],
  [{ ...polling('1m'), image: undefined }, {}],
])('%j polls as %j', (spec, want) => {
  expect(pollingOf(catalogSource(spec))).toEqual(want);
});

test.each([
  ['a:v{kube_major_version}.{kube_minor_version}.{kube_patch_version}', 'a:v1.34.3', []],
  ['a:{kube_minor_version}{other}', 'a:34{other}', ['{other}']],
])('template %s gives %s', (template, image, unresolved) => {
  expect(expandImageTemplate(template, 'v1.34.3-gke.100')).toEqual({ image, unresolved });
});

test.each([
  [{ nodeSelector: { a: 'b' } }, true],
  [{ priorityClassName: 'high' }, true],
  [{ tolerations: [], affinity: {}, memoryTarget: '1Gi' }, false],
])('grpcPodConfig %j sets scheduling: %s', (grpcPodConfig, want) => {
  expect(setsScheduling(catalogSource({ grpcPodConfig }))).toBe(want);
});

test.each([
  [undefined, 600_000],
  ['1.5s', 1500],
  ['0', 0],
  ['-1m', 600_000],
  ['soon', 600_000],
])("an OperatorGroup's unpack timeout of %s is %s ms", (timeout, want) => {
  const annotations = { 'operatorframework.io/bundle-unpack-timeout': timeout };
  expect(unpackTimingOf([{ metadata: { annotations } }], 600_000).timeoutMs).toBe(want);
});
