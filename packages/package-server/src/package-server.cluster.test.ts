import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { kinds, ownerReferenceTo, resourceType, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { createAuthority, issueServingCertificate, serviceDnsNames } from '@olm-ts/certificates';
import { connect, waitFor } from '@olm-ts/kube';
import { startSandbox, type Sandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import {
  PACKAGE_API_SERVICE,
  PACKAGE_API_VERSION,
  PACKAGE_GROUP,
  startPackageServer,
} from './index.ts';
import { catalogsOf, catalogState, ICON, packageDocuments } from './testing/catalogs.ts';

const packages = resourceType(PACKAGE_API_VERSION, 'PackageManifest', 'Namespaced');
const service = { namespace: 'olm', name: 'packages' };
const secret = { namespace: 'olm', name: 'packages-cert' };
const pathIn = (namespace: string) =>
  `/apis/${PACKAGE_API_VERSION}/namespaces/${namespace}/packagemanifests`;
const errors: Error[] = [];
let sandbox: Sandbox, client: Sandbox['client'], replicas, token: string;

const apiService = () => client.get(kinds.APIService, { name: PACKAGE_API_SERVICE });
const namesIn = async (namespace?: string, options = {}, as = client) =>
  (await as.list(packages, { namespace, ...options })).map(
    ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
  );

/** With `ClusterIP` the Service has no endpoints, so the API server cannot reach any replica. */
const routeBy = (type: 'ExternalName' | 'ClusterIP') =>
  client.apply({
    ...typeMeta(kinds.Service),
    metadata: service,
    spec: {
      type,
      externalName: type === 'ExternalName' ? 'localhost' : undefined,
      ports: [{ port: replicas[0].port }],
    },
  });

/** Calls a replica without going through the API server. */
async function callDirectly(path: string, options = {}, replica = replicas[0]) {
  const ca = atob((await client.get(kinds.Secret, secret))!.data!['ca.crt']!);
  const target = {
    host: '127.0.0.1',
    port: replica.port,
    servername: 'packages.olm.svc',
    agent: false,
  };
  const [response] = await once(request({ ...target, ca, path, ...options }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const withToken = (headers = {}) => ({ headers: { authorization: `Bearer ${token}`, ...headers } });

beforeAll(async () => {
  sandbox = await startSandbox({
    crds: olmCrds().filter(({ spec }) => spec.names.kind === 'OLMConfig'),
  });
  client = sandbox.client;
  for (const name of ['olm', 'a', 'b'])
    await client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });
  const metadata = { namespace: 'a', name: 'tenant' };
  await client.create({ ...typeMeta(kinds.ServiceAccount), metadata });
  await client.create({
    ...typeMeta(kinds.Role),
    metadata,
    rules: [
      {
        apiGroups: [PACKAGE_GROUP],
        resources: ['packagemanifests', 'packagemanifests/icon'],
        verbs: ['get', 'list'],
      },
    ],
  });
  await client.create({
    ...typeMeta(kinds.RoleBinding),
    metadata,
    roleRef: { kind: 'Role', name: 'tenant' },
    subjects: [
      { kind: 'ServiceAccount', ...metadata },
      { kind: 'Group', name: 'équipe-a' },
    ],
  });
  const path = '/api/v1/namespaces/a/serviceaccounts/tenant/token';
  token = (await client.request({ method: 'POST', path, body: {} })).status.token;

  const owner = await client.create({ ...typeMeta(kinds.ClusterRole), metadata: { name: 'olm' } });
  const ownerReferences = [ownerReferenceTo(owner)];
  const catalogs = catalogsOf(
    await catalogState('olm/community', packageDocuments('etcd', { labels: { tier: 'data' } })),
    await catalogState('a/own', packageDocuments('ours')),
    await catalogState('b/private', packageDocuments('secret')),
  );
  const options = {
    client,
    catalogs,
    globalCatalogNamespace: 'olm',
    namespace: 'olm',
    serviceName: 'packages',
  };
  const start = () =>
    startPackageServer({
      ...options,
      host: '127.0.0.1',
      port: 0,
      ownerReferences,
      onError: (error) => errors.push(error),
    });
  replicas = await Promise.all([start(), start()]);
  await routeBy('ExternalName');
  await vi.waitFor(() => namesIn(), { timeout: 60_000 });
});

afterAll(async () => {
  for (const replica of replicas ?? []) await replica.stop();
  await sandbox?.stop();
});

test('hides from a namespace what the package policy does not allow there', async () => {
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'a' } };
  const metadata = { name: 'cluster' };
  const spec = { packagePolicy: [{ namespaceSelector, allow: ['our*'] }] };
  await client.apply({ ...typeMeta(kinds.OLMConfig), metadata, spec });
  onTestFinished(async () => void (await client.delete(kinds.OLMConfig, metadata)));
  expect(await namesIn('a')).toEqual(['a/ours']);
  expect(await client.get(packages, { namespace: 'a', name: 'etcd' })).toBeUndefined();
  expect((await callDirectly(`${pathIn('a')}/etcd/icon`, withToken())).status).toBe(404);
  expect(await namesIn('b')).toEqual(['b/secret', 'b/etcd']);
});

test('lists, gets and selects through the API server', async () => {
  expect(await namesIn()).toEqual(['a/ours', 'b/secret', 'olm/etcd']);
  expect(await namesIn('a')).toEqual(['a/ours', 'a/etcd']);
  expect(await namesIn('a', { labelSelector: 'tier=data,catalog in (community)' })).toEqual([
    'a/etcd',
  ]);
  expect(await namesIn('a', { fieldSelector: 'metadata.name=ours' })).toEqual(['a/ours']);
  await expect(namesIn('a', { fieldSelector: 'spec.x=1' })).rejects.toThrow(
    'field label not supported',
  );
  expect(await client.get(packages, { namespace: 'a', name: 'etcd' })).toMatchObject({
    status: { catalogSourceNamespace: 'olm', channels: [{ currentCSV: 'etcd.v1.10.0' }] },
  });
});

test('what the server creates has the owners it was given', async () => {
  for (const object of [await apiService(), await client.get(kinds.Secret, secret)]) {
    expect(object!.metadata.ownerReferences).toMatchObject([{ kind: 'ClusterRole', name: 'olm' }]);
  }
});

test("answers kubectl's request for a table", async () => {
  const accept = 'application/json;as=Table;v=v1;g=meta.k8s.io,application/json';
  const table = await client.request({ method: 'GET', path: pathIn('olm'), headers: { accept } });
  expect(table.columnDefinitions.map(({ name }) => name)).toEqual(['Name', 'Catalog', 'Age']);
  expect(table.rows).toMatchObject([
    {
      cells: ['etcd', 'The community catalog', expect.stringMatching(/^\d+y/)],
      object: { metadata: { namespace: 'olm' } },
    },
  ]);
});

test.each(['/openapi/v2', `/openapi/v3/apis/${PACKAGE_API_VERSION}`])(
  'the API server publishes %s',
  async (path) => {
    const published = async () =>
      JSON.stringify(await client.request({ method: 'GET', path })).includes('currentCSVDesc');
    await expect.poll(published, { interval: 500 }).toBe(true);
  },
);

test('serves an icon, and spares a caller who holds it', async () => {
  const path = `${pathIn('a')}/etcd/icon`;
  const etag = '"etcd.stable.etcd.v1.10.0"';
  expect(await callDirectly(path, withToken())).toMatchObject({
    body: ICON,
    headers: { etag, 'content-type': 'image/svg+xml' },
  });
  expect((await callDirectly(path, withToken({ 'if-none-match': etag }))).status).toBe(304);
  expect((await callDirectly(`${pathIn('a')}/absent/icon`, withToken())).status).toBe(404);
});

test('a caller without valid credentials gets nothing', async () => {
  const headers = { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters' };
  const foreign = await (
    await createAuthority()
  ).issue({ usage: 'client', commonName: 'front-proxy' });
  const { user } = JSON.parse(readFileSync(await sandbox.kubeconfigFor('front-proxy'), 'utf8'))
    .users[0];
  for (const options of [
    {},
    { headers },
    { headers: { authorization: 'Bearer wrong' } },
    { headers, cert: foreign.certificate, key: foreign.key },
    { headers, cert: atob(user['client-certificate-data']), key: atob(user['client-key-data']) },
  ]) {
    for (const path of [pathIn('a'), `${pathIn('a')}/etcd/icon`, '/apis']) {
      expect((await callDirectly(path, options)).status).toBe(401);
    }
  }
  expect((await callDirectly('/healthz')).body).toBe('ok');
});

test("a tenant cannot read another namespace's private catalog", async () => {
  const tenant = await connect({ kubeconfig: await sandbox.kubeconfigFor('zoë', ['équipe-a']) });
  expect(await namesIn('a', {}, tenant)).toEqual(['a/ours', 'a/etcd']);
  expect(await namesIn('a', { labelSelector: 'catalog-namespace=b' }, tenant)).toEqual([]);
  expect(await tenant.get(packages, { namespace: 'a', name: 'secret' })).toBeUndefined();
  await expect(namesIn('b', {}, tenant)).rejects.toMatchObject({ status: 403 });
  tenant.close();

  const everywhere = `/apis/${PACKAGE_API_VERSION}/packagemanifests`;
  for (const path of [
    everywhere,
    pathIn('b'),
    `${pathIn('b')}/secret`,
    `${pathIn('b')}/secret/icon`,
    pathIn('a/../b'),
  ]) {
    expect((await callDirectly(path, withToken())).status).toBe(403);
  }
});

test('replicas renew a certificate that is near its end, and all serve the new one', async () => {
  const ending = await issueServingCertificate(serviceDnsNames(service), {
    lifetimeMs: 86_400_000,
  });
  const data = {
    'ca.crt': btoa(ending.ca),
    'tls.crt': btoa(ending.certificate),
    'tls.key': btoa(ending.key),
  };
  await client.patch(kinds.Secret, secret, { data });
  const caBundle = async () => atob((await apiService())!.spec.caBundle!);
  await expect.poll(caBundle).toContain(ending.ca);
  const ca = (await caBundle()).replace(ending.ca, '');
  for (const replica of replicas) {
    await expect
      .poll(() => callDirectly('/healthz', { ca }, replica))
      .toMatchObject({ status: 200 });
  }
  await expect.poll(() => namesIn('olm')).toEqual(['olm/etcd']);
});

test('an unreachable package API is withdrawn, so discovery and namespace deletion work', async () => {
  await routeBy('ClusterIP');
  await client.delete(kinds.Namespace, { name: 'b' });
  await expect.poll(apiService).toBeUndefined();
  await expect.poll(() => client.get(kinds.Namespace, { name: 'b' })).toBeUndefined();
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const discovery = JSON.stringify(
    await client.request({ method: 'GET', path: '/apis', headers: { accept } }),
  );
  expect(discovery).toContain('"freshness":"Current"');
  expect(discovery).not.toContain('"freshness":"Stale"');

  await routeBy('ExternalName');
  await expect.poll(() => namesIn('olm')).toEqual(['olm/etcd']);
});

test('the API is withdrawn when its last replica stops, and no sooner', async () => {
  const labels = { app: 'packages' };
  await client.patch(kinds.Service, service, { spec: { selector: labels } });
  const { metadata } = await client.create({
    ...typeMeta(kinds.Pod),
    metadata: { ...service, labels },
    spec: { containers: [{ name: 'server', image: 'example.com/olm' }] },
  });
  await waitFor(client, kinds.Pod, metadata, (pod) => pod?.status?.phase === 'Running');
  const { uid } = (await apiService())!.metadata;
  await replicas[1].stop();
  expect((await apiService())!.metadata.uid).toBe(uid);

  await client.delete(kinds.Pod, metadata);
  await replicas[0].stop();
  expect(await apiService()).toBeUndefined();
  expect(errors).toEqual([]);
});
