import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { createAuthority } from '@olm-ts/certificates';
import { startRegistry, type RegistrySettings } from '@olm-ts/testing/registry';
import { everything, tarOf, textsOf } from '@olm-ts/testing/tars';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { dockerConfigCredentials } from '../credentials/docker-config.ts';
import { OciError } from '../errors.ts';
import { pushImage, pushPortableImage } from '../push/index.ts';
import { openImage, resolveDigest } from './pull.ts';

const LOGIN = { username: 'ann', password: 'pass:word' };

async function setUp(settings?: RegistrySettings) {
  const registry = await startRegistry(settings);
  onTestFinished(registry.stop);
  const image = await registry.add('team/app:v1', { 'dir/file': 'text' }, { label: 'value' });
  registry.requests.length = 0;
  return { registry, image, options: registry.options };
}

const pull = async (image, options) => textsOf((await openImage(image, options)).files(everything));
const failure = (work: Promise<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );
const loginsFor = (host, ...logins) =>
  dockerConfigCredentials(logins.map((login) => ({ auths: { [host]: login } })));

test('pulls labels and files over one connection', async () => {
  const { registry, image, options } = await setUp();
  const connections = registry.connections;
  const opened = await openImage(image, options);
  expect(opened.labels).toEqual({ label: 'value' });
  expect(await textsOf(opened.files(everything))).toEqual({ 'dir/file': 'text' });
  expect(registry.connections - connections).toBeLessThanOrEqual(1);
});

test('finds a digest with one HEAD request', async () => {
  const { registry, image, options } = await setUp();
  const digest = await resolveDigest(image, options);
  expect(registry.requests).toEqual(['HEAD /v2/team/app/manifests/v1']);
  expect((await openImage(image, options)).digest).toBe(digest);
});

test('follows an index, and keeps its digest', async () => {
  const { registry, image, options } = await setUp();
  const digest = await resolveDigest(image, options);
  const entry = { digest, size: registry.blobs.get(digest).length, platform: { os: 'linux' } };
  const index = registry.put({ schemaVersion: 2, manifests: [entry] });
  const opened = await openImage(`${image}@${index.digest}`, options);
  expect([opened.digest, opened.labels]).toEqual([index.digest, { label: 'value' }]);
});

test('builds an index on the wanted processors of a base, and one image on a plain one', async () => {
  const { registry, image, options } = await setUp();
  const read = (digest) => JSON.parse(registry.blobs.get(digest));
  const plain = read(await resolveDigest(image, options));
  const manifests = ['s390x', 'arm64', 'amd64'].map((architecture) => {
    const config = registry.put({ ...read(plain.config.digest), architecture });
    return { ...registry.put({ ...plain, config }), platform: { os: 'linux', architecture } };
  });
  const base = `${image}@${registry.put({ schemaVersion: 2, manifests }).digest}`;
  const built = `${registry.host}/built`;
  const push = (recipe) => pushPortableImage(built, { files: { more: 'x' }, ...recipe }, options);

  const { digest, architectures } = await push({ base });
  const configs = read(digest).manifests.map((each) => read(read(each.digest).config.digest));
  expect(architectures).toEqual(['amd64', 'arm64']);
  expect(configs.map(({ architecture }) => architecture)).toEqual(architectures);
  expect(await resolveDigest(built, options)).toBe(digest);
  expect(await pull(built, options)).toEqual({ 'dir/file': 'text', more: 'x' });
  await expect(push({ base, architectures: ['riscv64'] })).rejects.toThrow('no Linux image for');
  expect(read((await push({ base: image })).digest).layers).toHaveLength(2);
});

test('builds on a base image', async () => {
  const { registry, image, options } = await setUp();
  const built = `${registry.host}/built`;
  await pushImage(built, { base: image, files: { more: 'x' }, config: { User: '7' } }, options);
  expect(await pull(built, options)).toEqual({ 'dir/file': 'text', more: 'x' });
  expect((await openImage(built, options)).config).toEqual({
    Labels: { label: 'value' },
    User: '7',
  });
});

describe.each(['basic', 'bearer'] as const)('%s login', (scheme) => {
  test('tries each login until one works', async () => {
    const { registry, image, options } = await setUp({ login: { scheme, ...LOGIN } });
    const credentials = loginsFor(registry.host, { username: 'ann', password: 'old' }, LOGIN);
    expect(await pull(image, { ...options, credentials })).toEqual({ 'dir/file': 'text' });
  });

  test('tells a wrong login from none, and repeats no secret', async () => {
    const { registry, image, options } = await setUp({ login: { scheme, ...LOGIN } });
    const as = (...logins) =>
      failure(pull(image, { ...options, credentials: loginsFor(registry.host, ...logins) }));
    expect(await as()).toMatchObject({
      code: 'LOGIN_REFUSED',
      message: expect.stringContaining('wants a login'),
    });
    const { message } = await as({ username: 'ann', password: 'hunter2' });
    expect(message).toContain('refused the login');
    expect(message).not.toContain('hunter2');
  });

  test('sends no login to the host of a redirect, even if it asks', async () => {
    const { registry, image, options } = await setUp({ login: { scheme, ...LOGIN } });
    const other = await setUp({ login: { scheme, ...LOGIN } });
    const seen = [];
    other.registry.intercept = (request) => void seen.push(request.headers.authorization);
    registry.intercept = (request, response) =>
      request.url.includes('/blobs/') &&
      response.writeHead(307, { location: `http://${other.registry.host}${request.url}` }).end();
    expect(await failure(pull(image, options))).toMatchObject({ code: 'LOGIN_REFUSED' });
    expect(new Set(seen)).toEqual(new Set([undefined]));
  });
});

test('names an unreadable login only if the image needs one', async () => {
  const credentials = () => Promise.reject(new OciError('CREDENTIALS_UNREADABLE', ''));
  const { registry, image, options } = await setUp({ login: { scheme: 'bearer', ...LOGIN } });
  expect((await failure(pull(image, { ...options, credentials }))).code).toBe(
    'CREDENTIALS_UNREADABLE',
  );
  registry.intercept = (request, response) =>
    request.url.startsWith('/token') && response.end('{"access_token":"granted"}');
  expect(await pull(image, { ...options, credentials })).toEqual({ 'dir/file': 'text' });
});

test.each([
  { name: 'a redirect', answer: (to) => [307, { location: to }] },
  { name: 'a token realm', answer: (to) => [401, { 'www-authenticate': `Bearer realm="${to}"` }] },
])('the guard stops $name to another loopback server', async ({ answer }) => {
  const { registry, image, options } = await setUp();
  const other = await setUp();
  registry.intercept = (request, response) =>
    response.writeHead(...answer(`http://${other.registry.host}${request.url}`)).end();
  expect((await failure(pull(image, { ...options, guardAddresses: true }))).code).toBe(
    'ADDRESS_REFUSED',
  );
  expect(other.registry.requests).toEqual([]);
});

test('names a missing image, plain HTTP and a closed port', async () => {
  const { registry, image, options } = await setUp();
  const missing = await failure(openImage(`${image}x`, options));
  expect(missing).toMatchObject({
    code: 'IMAGE_NOT_FOUND',
    message: expect.stringContaining(`${image}x`),
  });
  expect((await failure(openImage(image))).code).toBe('PLAIN_HTTP');
  expect(await pull(image, { insecureRegistries: [registry.host] })).toEqual({
    'dir/file': 'text',
  });
  await registry.stop();
  expect((await failure(openImage(image, options))).code).toBe('REGISTRY_UNREACHABLE');
});

async function setUpTls(dnsNames = []) {
  const authority = await createAuthority();
  const issued = await authority.issue({
    usage: 'server',
    commonName: 'registry',
    dnsNames,
    ipAddresses: ['127.0.0.1'],
  });
  return setUp({ tls: { key: issued.key, cert: issued.certificate, ca: authority.certificate } });
}

test('trusts a private authority only when told to', async () => {
  const { image, options } = await setUpTls();
  for (const trust of [options, { skipTlsVerify: true }]) {
    expect(await pull(image, trust)).toEqual({ 'dir/file': 'text' });
  }
  expect((await failure(openImage(image))).code).toBe('UNTRUSTED_CERTIFICATE');
});

test('tunnels through the proxy in HTTPS_PROXY', async () => {
  const { registry, image, options } = await setUpTls(['registry.test']);
  const tunnels = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    const server = connect(Number(registry.host.split(':')[1]), '127.0.0.1');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(server).pipe(client);
    for (const socket of [client, server]) socket.on('error', () => undefined);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (proxy.close(), vi.unstubAllEnvs()));
  vi.stubEnv('https_proxy', `http://127.0.0.1:${proxy.address().port}`);
  vi.stubEnv('no_proxy', 'none.test');
  expect(await pull(image.replace(registry.host, 'registry.test'), options)).toEqual({
    'dir/file': 'text',
  });
  expect(tunnels[0]).toBe('registry.test:443');
});

test('waits out 429, and reports each one', async () => {
  const { registry, image, options } = await setUp();
  let refusals = 2;
  registry.intercept = (_, response) =>
    refusals-- > 0 && response.writeHead(429, { 'retry-after': '0' }).end();
  const onRetry = vi.fn();
  expect(await pull(image, { ...options, onRetry })).toEqual({ 'dir/file': 'text' });
  expect(onRetry.mock.calls.map(([error]) => error.code)).toEqual([
    'REGISTRY_BUSY',
    'REGISTRY_BUSY',
  ]);
});

test.each([true, false])(
  'carries on after a layer breaks off (ranges served: %s)',
  async (ranges) => {
    const { registry, options } = await setUp();
    const content = randomBytes(100_000).toString('hex');
    const layer = await tarOf({ big: content });
    const { digest } = registry.put(layer);
    let tries = 0;
    registry.intercept = (request, response) => {
      if (!request.url.endsWith(digest)) return false;
      if (tries++ > 0) return !ranges && response.end(layer);
      response.writeHead(200, { 'content-length': layer.length });
      response.write(layer.subarray(0, 90_000), () => response.destroy());
      return true;
    };
    expect(await pull(registry.addLayers(layer), options)).toEqual({ big: content });
    expect(tries).toBe(2);
  },
);

test('refuses a layer or a manifest that does not match its digest', async () => {
  const { registry, options } = await setUp();
  const layer = await tarOf({ file: 'good' });
  const image = registry.addLayers(layer);
  registry.blobs.set(registry.put(layer).digest, await tarOf({ file: 'evil' }));
  expect((await failure(pull(image, options))).code).toBe('DIGEST_MISMATCH');
  registry.blobs.set(image.split('@')[1], Buffer.from('{}'));
  expect((await failure(openImage(image, options))).code).toBe('DIGEST_MISMATCH');
});

test.each(['manifests', 'the middle of a layer'])(
  'stops on abort while stalled at %s',
  async (stage) => {
    const { registry, options } = await setUp();
    const layer = await tarOf({ big: 'x'.repeat(9000) });
    const { digest } = registry.put(layer);
    const stopping = new AbortController();
    const reason = new Error('time is up');
    registry.intercept = (request, response) => {
      if (stage !== 'manifests' && !request.url.endsWith(digest)) return false;
      if (stage !== 'manifests') response.write(layer.subarray(0, 2000));
      return setTimeout(() => stopping.abort(reason), 50);
    };
    expect(
      await failure(pull(registry.addLayers(layer), { ...options, signal: stopping.signal })),
    ).toBe(reason);
  },
);

describe('behind a gateway', () => {
  const scope = 'repository:elsewhere/app:pull';

  /** Serves only those who fetch a token for `scope`. Returns the logins that were offered. */
  function wantScope(registry) {
    const logins = [];
    registry.intercept = ({ url, headers }, response) => {
      const { pathname, searchParams } = new URL(url, 'http://registry.test');
      if (pathname === '/token') {
        logins.push(headers.authorization);
        const token = searchParams.getAll('scope').includes(scope) ? 'right' : 'wrong';
        return response.end(JSON.stringify({ token }));
      }
      if (headers.authorization === 'Bearer right') return false;
      const challenge = `Bearer realm="http://${registry.host}/token",scope="${scope}"`;
      return response.writeHead(401, { 'www-authenticate': challenge }).end();
    };
    return logins;
  }

  test('asks for the scope that the challenge names', async () => {
    const { registry, image, options } = await setUp();
    wantScope(registry);
    expect(await pull(image, options)).toEqual({ 'dir/file': 'text' });
  });

  test('fetches a token from the host that it is sent to, with no login', async () => {
    const [gateway, { registry }] = [await setUp(), await setUp()];
    const logins = wantScope(registry);
    gateway.registry.intercept = ({ url }, response) =>
      response.writeHead(307, { location: `http://${registry.host}${url}` }).end();
    const options = { plainHttp: true, credentials: loginsFor(gateway.registry.host, LOGIN) };
    expect(await pull(gateway.image, options)).toEqual({ 'dir/file': 'text' });
    expect(new Set(logins)).toEqual(new Set([undefined]));
  });
});
