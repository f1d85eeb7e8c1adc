import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect as connectTcp, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig } from '@kubernetes/client-node';
import { kinds, resourceType, typeMeta, type CustomResourceDefinition } from '@olm-ts/api';
import { startSandbox, type Sandbox } from '@olm-ts/sandbox';
import { startFaultyProxy } from '@olm-ts/testing/faulty-proxy';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import * as kube from '../index.ts';
import { configMap, kubeconfigText, newNamespace, tempFiles } from '../testing/cluster.ts';

let sandbox: Sandbox;
let client: kube.KubeClient;
let namespace: string;

beforeAll(async () => {
  sandbox = await startSandbox({ controllerManager: false, simulateWorkloads: false });
  client = sandbox.client;
});
beforeEach(async () => void (namespace = await newNamespace(client)));
afterAll(() => sandbox.stop());

const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => undefined,
    (error: unknown) => error,
  );

function widgetCrd(group: string, plural = 'widgets'): CustomResourceDefinition {
  const openAPIV3Schema = {
    type: 'object',
    properties: { size: { type: 'string', enum: ['s', 'l'], default: 's' } },
    'x-kubernetes-preserve-unknown-fields': true,
  };
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          deprecated: true,
          deprecationWarning: 'use "v2"',
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

describe('objects', () => {
  test('arrive exactly as given', async () => {
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'a' } } }] }];
    const policy = {
      ...typeMeta(kinds.NetworkPolicy),
      metadata: { namespace, name: 'p' },
      spec: { podSelector: {}, ingress },
    };
    expect((await client.create(policy)).spec.ingress).toEqual(ingress);
    const crd = widgetCrd('exact.test');
    expect((await client.apply(crd)).spec.versions).toEqual(crd.spec.versions);
  });

  test('of a new kind are found through discovery, with the warnings that come back', async () => {
    const widget = {
      apiVersion: 'new.test/v1',
      kind: 'Widget',
      metadata: { namespace, name: 'w' },
    };
    await expect(client.apply(widget)).rejects.toMatchObject({ code: 'KIND_NOT_SERVED' });
    await kube.installCrds(client, [widgetCrd('new.test')]);
    expect(await client.discover('new.test/v1', 'Widget')).toMatchObject({ plural: 'widgets' });
    const warnings: string[] = [];
    expect(await client.apply(widget, { onWarning: (text) => warnings.push(text) })).toMatchObject({
      size: 's',
    });
    expect(warnings).toEqual(['use "v2"']);
  });

  test('can be created straight after installCrds, even if discovery lags', async () => {
    const proxy = await startFaultyProxy(sandbox.kubeconfig);
    let misses = 0;
    proxy.fault = ({ url }, response) =>
      url === '/apis/late.test/v1' && ++misses <= 3 && !!response.writeHead(404).end();
    await kube.installCrds(proxy.client, [widgetCrd('late.test')]);
    const metadata = { namespace, name: 'w' };
    expect(
      await proxy.client.create({ apiVersion: 'late.test/v1', kind: 'Widget', metadata }),
    ).toMatchObject({ metadata });
  });

  test('a CRD whose names are taken is reported, not waited for', async () => {
    await kube.installCrds(client, [widgetCrd('clash.test')]);
    await expect(kube.installCrds(client, [widgetCrd('clash.test', 'gadgets')])).rejects.toThrow(
      /already in use/,
    );
  });

  test('may have names that mean something in a URL or a selector', async () => {
    const name = 'a b?c#d,e=f:ü';
    const role = await client.create({ ...typeMeta(kinds.Role), metadata: { namespace, name } });
    expect(await client.get(kinds.Role, role.metadata)).toEqual(role);
    expect(await kube.waitFor(client, kinds.Role, role.metadata, Boolean)).toMatchObject({
      metadata: { name },
    });
  });

  test.each(['', '..', 'a/b', '%2e'])('named %j are refused before any call', async (name) => {
    await expect(client.delete(kinds.ConfigMap, { namespace, name })).rejects.toMatchObject({
      code: 'INVALID_NAME',
    });
  });

  test('are listed by page, as metadata under their own kind', async () => {
    for (const name of ['a', 'b', 'c']) await client.create(configMap(namespace, name));
    const pages = [];
    for await (const page of client.pages(kinds.ConfigMap, {
      namespace,
      pageSize: 2,
      metadataOnly: true,
    }))
      pages.push(page);
    expect(pages.map((page) => page.length)).toEqual([2, 1]);
    expect(pages[0]![0]).toEqual({
      ...typeMeta(kinds.ConfigMap),
      metadata: expect.objectContaining({ name: 'a' }),
    });
  });

  test('fail in ways that callers can tell apart', async () => {
    const wanted = configMap(namespace, 'a');
    await client.create(wanted, { dryRun: true });
    expect(await client.get(kinds.ConfigMap, wanted.metadata)).toBeUndefined();
    expect(await client.delete(kinds.ConfigMap, wanted.metadata)).toBe(false);
    expect(await failureOf(client.update(wanted))).toSatisfy(kube.isNotFound);

    const first = await client.create(wanted);
    await client.patch(kinds.ConfigMap, wanted.metadata, { data: { value: 'newer' } });
    expect(await failureOf(client.create(wanted))).toSatisfy(kube.isAlreadyExists);
    expect(await failureOf(client.update(first))).toSatisfy(kube.isConflict);
    expect(await failureOf(client.apply(wanted))).toSatisfy(kube.isConflict);
    expect(
      await failureOf(client.delete(kinds.ConfigMap, wanted.metadata, { uid: 'other' })),
    ).toSatisfy(kube.isConflict);
    expect(await failureOf(client.impersonate('nobody').list(kinds.Secret))).toSatisfy(
      kube.isForbidden,
    );
    expect(await client.delete(kinds.ConfigMap, wanted.metadata, { dryRun: true })).toBe(true);
    expect(await client.delete(kinds.ConfigMap, wanted.metadata)).toBe(true);
  });
});

describe('connections', () => {
  test('are reused, and no more are opened than the limit', async () => {
    const proxy = await startFaultyProxy(sandbox.kubeconfig, { maxConcurrentRequests: 4 });
    await Promise.all(Array.from({ length: 40 }, () => proxy.client.serverVersion()));
    expect(proxy.connections).toBe(4);
  });

  test('closing ends the calls in flight and in the queue, and reopens nothing', async () => {
    const proxy = await startFaultyProxy(sandbox.kubeconfig, { maxConcurrentRequests: 1 });
    await proxy.client.serverVersion();
    proxy.fault = () => (proxy.client.close(), true);
    const failures = await Promise.all([1, 2].map(() => failureOf(proxy.client.serverVersion())));
    expect(failures).toMatchObject([{ code: 'CLIENT_CLOSED' }, { code: 'CLIENT_CLOSED' }]);
    expect(proxy.requests).toHaveLength(2);
  });

  test('a call ends with its signal, or when the server stays silent', async () => {
    const proxy = await startFaultyProxy(sandbox.kubeconfig);
    proxy.fault = () => true;
    await expect(
      proxy.client.serverVersion({ signal: AbortSignal.timeout(50) }),
    ).rejects.toMatchObject({ name: 'TimeoutError' });
    await expect(proxy.client.serverVersion({ maxSilenceMs: 50 })).rejects.toMatchObject({
      code: 'CLUSTER_UNREACHABLE',
    });
  });
});

describe('logins', () => {
  async function connectAs(user: object, { files = {}, cluster = {} } = {}) {
    const admin = new KubeConfig();
    admin.loadFromFile(sandbox.kubeconfig);
    const { server, caData, caFile } = admin.getCurrentCluster()!;
    const trust = { server, 'certificate-authority-data': caData, 'certificate-authority': caFile };
    const pathOf = await tempFiles({
      ...files,
      config: kubeconfigText({ ...trust, ...cluster }, user),
    });
    const connected = await kube.connect({ kubeconfig: pathOf('config') });
    onTestFinished(() => connected.close());
    return { connected, pathOf };
  }

  async function newToken(): Promise<string> {
    await client.apply({
      ...typeMeta(kinds.ServiceAccount),
      metadata: { namespace, name: 'user' },
    });
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/user/token`;
    return (
      await client.request<{ status: { token: string } }>({
        method: 'POST',
        path,
        body: { spec: {} },
      })
    ).status.token;
  }

  test('an expired exec credential is renewed once for ten calls', async () => {
    const plugin = `
      require('fs').appendFileSync(process.env.RUNS, JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind + ';');
      const expirationTimestamp = new Date(Date.now() + 2000);
      console.log(JSON.stringify({ status: { token: process.env.TOKEN, expirationTimestamp } }));`;
    const runs = (await tempFiles({}))('runs');
    const env = [
      { name: 'TOKEN', value: await newToken() },
      { name: 'RUNS', value: runs },
    ];
    const { connected } = await connectAs({
      exec: { command: process.execPath, args: ['-e', plugin], env },
    });
    const call = () => connected.request({ method: 'GET', path: '/api' });

    await call();
    await sleep(2100);
    await Promise.all(Array.from({ length: 10 }, call));
    expect(await readFile(runs, 'utf8')).toBe('ExecCredential;ExecCredential;');
  });

  test('a refused token is reported, and its file is read again', async () => {
    const { connected, pathOf } = await connectAs(
      { tokenFile: 'token' },
      { files: { token: 'revoked' } },
    );
    await expect(connected.serverVersion()).rejects.toMatchObject({ code: 'LOGIN_REFUSED' });
    await writeFile(pathOf('token'), `${await newToken()}\n`);
    expect(await connected.serverVersion()).toMatchObject({ major: '1' });
  });

  test('the certificate must match tls-server-name', async () => {
    const { connected } = await connectAs({}, { cluster: { 'tls-server-name': 'other.test' } });
    await expect(connected.serverVersion()).rejects.toThrow(
      /other\.test.*Check certificate-authority/s,
    );
  });

  test('proxy-url tunnels the calls over one connection', async () => {
    const tunnels: unknown[] = [];
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      const upstream = connectTcp(Number(new URL(client.server).port), '127.0.0.1');
      socket.pipe(upstream).pipe(socket);
      for (const end of [socket, upstream]) end.on('error', () => end.destroy());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const cluster = { 'proxy-url': `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    const { connected } = await connectAs({ token: await newToken() }, { cluster });

    await connected.serverVersion();
    await connected.serverVersion();
    expect(tunnels).toEqual([new URL(client.server).host]);
  });
});

describe('by default', () => {
  test('two writers keep each other’s fields', async () => {
    const other = await kube.connect({ kubeconfig: sandbox.kubeconfig, userAgent: 'other/1.0' });
    onTestFinished(() => other.close());
    await client.apply({ ...configMap(namespace, 'shared'), data: { first: 'yes' } });
    const { data, metadata } = await other.apply(configMap(namespace, 'shared', 'second'));
    expect(data).toEqual({ first: 'yes', value: 'second' });
    const managers = metadata.managedFields.map(({ manager }) => manager);
    expect(managers.sort()).toEqual(['other', expect.stringMatching(/^vitest-/)]);
  });

  test('a mistyped field is refused, unless somebody listens for the warning', async () => {
    const mistyped = { ...configMap(namespace, 'typo'), dta: {} };
    await expect(client.create(mistyped)).rejects.toThrow('unknown field "dta"');
    const warnings = [];
    await client.create(mistyped, { onWarning: (warning) => warnings.push(warning) });
    expect(warnings).toEqual(['unknown field "dta"']);
    const patch = (writer) => writer.patch(kinds.ConfigMap, mistyped.metadata, { dta: {} });
    await expect(patch(client)).rejects.toThrow('unknown field "dta"');
    await patch(client.writingAs({ fieldValidation: 'Warn' }));
  });

  test('a wrong plural or scope is never taken for an absent object', async () => {
    const name = { namespace, name: 'default' };
    for (const type of [
      resourceType('networking.k8s.io/v1', 'Ingress', 'Namespaced', 'ingresss'),
      resourceType('networking.k8s.io/v1', 'Ingress', 'Cluster'),
      resourceType('networking.k8s.io/v1', 'IngressClass', 'Namespaced'),
    ]) {
      await expect(client.get(type, name)).rejects.toThrow('Describe it as resourceType(');
      await expect(client.delete(type, name)).rejects.toThrow('Describe it as resourceType(');
    }
    for (const kind of ['Ingress', 'NetworkPolicy', 'Unheard']) {
      const type = resourceType('networking.k8s.io/v1', kind, 'Namespaced');
      expect(await client.get(type, name)).toBeUndefined();
    }
  });

  test('a list of namespaces is refused', async () => {
    const informer = new kube.Informer(client, kinds.Secret, { namespace: 'a,b' });
    await expect(informer.start(AbortSignal.timeout(30_000))).rejects.toThrow('not one namespace');
  });

  test('a wait that times out names its object', async () => {
    const signal = AbortSignal.timeout(200);
    const wait = kube.waitFor(client, kinds.Secret, { namespace, name: 'late' }, Boolean, {
      signal,
    });
    expect(await failureOf(wait)).toMatchObject({
      name: 'TimeoutError',
      message: expect.stringContaining(`Secret ${namespace}/late`),
    });
  });
});
