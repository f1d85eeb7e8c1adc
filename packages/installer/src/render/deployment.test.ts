import { deploymentsOf } from '@olm-ts/api';
import { appCsv } from '@olm-ts/testing/cluster-views';
import { describe, expect, test } from 'vitest';
import { csvInstall } from '../csv/csv-objects.ts';
import { caHash } from './certificate.ts';
import { deploymentFor, driftOf, needsRecreating, SPEC_HASH_LABEL } from './deployment.ts';

const build = (source, inputs = {}) =>
  deploymentFor(deploymentsOf(source)[0], { ...csvInstall(source), ...inputs });
const env = (...pairs) =>
  pairs.map((pair) => ({ name: pair.split('=')[0], value: pair.split('=')[1] }));
const CONDITION = 'OPERATOR_CONDITION_NAME=app.v1';
const certificate = { secretName: 'app-service-cert', ca: 'PEM' };

test('builds the pod template in the order that OLM v0 does', () => {
  const source = appCsv('app.v1', {
    metadata: { annotations: { 'olm.targetNamespaces': '', shared: 'csv' } },
    container: { env: env('A=csv', 'B=csv') },
    pod: { initContainers: [{ name: 'init' }], volumes: [{ name: 'own' }] },
  });
  const config = {
    env: env('C=config', 'A=config'),
    volumes: [{ name: 'extra' }],
    annotations: { shared: 'config', added: 'config' },
  };
  const { metadata, spec } = build(source, {
    config,
    certificate,
    proxy: { httpProxy: 'p', noProxy: '' },
  });
  const secret = (file) => ({
    secretName: 'app-service-cert',
    items: [
      { key: 'tls.crt', path: `${file}.crt` },
      { key: 'tls.key', path: `${file}.key` },
    ],
  });

  expect(spec.template).toStrictEqual({
    metadata: {
      labels: { app: 'app' },
      annotations: {
        'olm.targetNamespaces': '',
        shared: 'csv',
        added: 'config',
        olmcahash: caHash('PEM'),
      },
    },
    spec: {
      serviceAccountName: 'default',
      initContainers: [{ name: 'init' }],
      containers: [
        {
          name: 'manager',
          image: 'example.test/app',
          env: env('A=config', 'B=csv', 'C=config', 'HTTP_PROXY=p', CONDITION),
          volumeMounts: [
            { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates' },
            { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' },
          ],
        },
      ],
      volumes: [
        { name: 'own' },
        { name: 'apiservice-cert', secret: secret('apiserver') },
        { name: 'webhook-cert', secret: secret('tls') },
        { name: 'extra' },
      ],
    },
  });
  expect(spec.revisionHistoryLimit).toBe(1);
  expect(metadata.annotations).toEqual(config.annotations);
  expect(deploymentsOf(source)[0].spec.template.spec.volumes).toEqual([{ name: 'own' }]);
});

const [node, anti] = [{ nodeAffinity: { a: 1 } }, { podAntiAffinity: { b: 1 } }];
const taint = { key: 'k', operator: 'Exists' };

// prettier-ignore
test.each([
  ['an equal toleration is not repeated', { tolerations: [taint] }, { tolerations: [taint, { key: 'x' }] }, [taint, { key: 'x' }]],
  ['a node selector is replaced whole', { nodeSelector: { a: '1' } }, { nodeSelector: { b: '2' } }, { b: '2' }],
  ['affinity is replaced part by part', { affinity: node }, { affinity: anti }, { ...node, ...anti }],
  ['an empty part removes only that part', { affinity: { ...node, ...anti } }, { affinity: { podAntiAffinity: {} } }, node],
  ['an empty affinity removes all', { affinity: node }, { affinity: {} }, undefined],
  ['pull secrets are added once', { imagePullSecrets: [{ name: 'a' }] }, { imagePullSecrets: [{ name: 'b' }, { name: 'a' }] }, [{ name: 'a' }, { name: 'b' }]],
])('pod: %s', (_name, pod, config, want) => {
  const [field] = Object.keys(config);
  expect(build(appCsv('app.v1', { pod }), { config }).spec.template.spec[field]).toEqual(want);
});

// prettier-ignore
test.each([
  ['resources are replaced whole', { resources: { limits: { cpu: '1' } } }, { config: { resources: {} } }, { resources: {} }],
  ['args follow its own', { args: ['-a'] }, { config: { args: [{ deployment: 'app', values: ['-b'] }] } }, { args: ['-a', '-b'] }],
  ["another Deployment's args are left out", { args: ['-a'] }, { config: { args: [{ deployment: 'x', values: ['-b'] }] } }, { args: ['-a'] }],
  ['naming one proxy variable opts out of all', {}, { config: { env: env('NO_PROXY=') }, proxy: { httpProxy: 'p' } }, { env: env('NO_PROXY=', CONDITION) }],
  ['a null list is no list', { env: null }, {}, { env: env(CONDITION) }],
])('container: %s', (_name, container, inputs, want) => {
  const [built] = build(appCsv('app.v1', { container }), inputs).spec.template.spec.containers;
  for (const [field, value] of Object.entries(want)) expect(built[field]).toEqual(value);
});

test('a mount at a certificate path is replaced, and one of its name is kept', () => {
  const kept = { name: 'apiservice-cert', mountPath: '/mine' };
  const mountPath = '/tmp/k8s-webhook-server/serving-certs';
  const source = appCsv('app.v1', {
    container: { volumeMounts: [{ name: 'cert', mountPath }, kept] },
  });
  expect(build(source, { certificate }).spec.template.spec.containers[0].volumeMounts).toEqual([
    { name: 'webhook-cert', mountPath },
    kept,
  ]);
});

describe('drift', () => {
  const inputs = csvInstall(appCsv());
  const config = { env: env('A=1') };
  const edited = (live) => ({ ...live, spec: { ...live.spec, replicas: 7 } });
  const upstream = (live) => {
    const labels = { ...live.metadata.labels, [SPEC_HASH_LABEL]: 'Base62' };
    return { ...live, metadata: { ...live.metadata, labels } };
  };

  test.each([
    ['an edit by hand', edited(build(appCsv())), {}, 'none'],
    ['a new config', build(appCsv()), { config }, 'stale'],
    ["a predecessor's", build(appCsv('app.v0')), {}, 'stale'],
    ["OLM v0's, edited", upstream(edited(build(appCsv(), { config }))), { config }, 'inherited'],
    ["OLM v0's, lacking the config", upstream(build(appCsv())), { config }, 'stale'],
    [
      "OLM v0's, with another CA",
      upstream(build(appCsv(), { certificate })),
      { certificate: { ...certificate, ca: 'new' } },
      'stale',
    ],
  ])('%s', (_name, live, more, want) => {
    expect(driftOf(build(appCsv(), more), live, { ...inputs, ...more })).toBe(want);
  });

  test('only another selector needs a new Deployment', () => {
    const selecting = (selector) => ({ spec: { selector } });
    const live = selecting({ matchLabels: { a: '1' } });
    expect(
      needsRecreating(selecting({ matchLabels: { a: '1' }, matchExpressions: [] }), live),
    ).toBe(false);
    expect(needsRecreating(selecting({ matchLabels: { a: '1', b: '2' } }), live)).toBe(true);
  });
});

const mounts = (text) =>
  text.split(' ').map((pair) => ({ name: pair.split(':')[0], mountPath: pair.split(':')[1] }));

test.each([
  ['a:/old b:/b', 'a:/new', 'a:/new b:/b'],
  ['b:/b', 'a:/1 a:/2', 'b:/b a:/1 a:/2'],
  ['a:/old', 'a:/1 a:/2', 'a:/1 a:/2'],
  ['a:/1 a:/2', 'a:/new', 'a:/new a:/2'],
  ['a:/1 a:/2', 'a:/2', 'a:/1 a:/2'],
])('the mounts %s, overridden by %s, are %s', (own, overrides, result) => {
  const source = appCsv('app.v1', { container: { volumeMounts: mounts(own) } });
  const { spec } = build(source, { config: { volumeMounts: mounts(overrides) } });
  expect(spec.template.spec.containers[0].volumeMounts).toEqual(mounts(result));
});

test('a variable that spec.config sets twice keeps both values', () => {
  const config = { env: env('A=1', 'A=$(A)2') };
  const [container] = build(appCsv('app.v1'), { config }).spec.template.spec.containers;
  expect(container.env).toEqual(env('A=1', 'A=$(A)2', CONDITION));
});
