import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ARCHITECTURE, KUBERNETES_RELEASE, PROGRAMS } from './binaries.ts';
import { findBinaries } from './find-binaries.ts';

const root = mkdtempSync(join(tmpdir(), 'binaries-'));
afterAll(() => rmSync(root, { recursive: true }));

const MANAGER = 'kube-controller-manager';
const NEWEST = `v${KUBERNETES_RELEASE}.10`;
const script = (body) => `#!/bin/sh\n${body}`;
const sum = (algorithm, bytes) => createHash(algorithm).update(bytes).digest('hex');
const managerPath = (version) => `/${version}/bin/linux/${ARCHITECTURE}/${MANAGER}`;

function directoryOf(scripts) {
  const directory = mkdtempSync(join(root, 'd'));
  for (const [name, body] of Object.entries(scripts))
    writeFileSync(join(directory, name), script(body), { mode: 0o755 });
  return directory;
}

const tar = pack();
for (const name of ['kubectl', 'etcd', 'kube-apiserver', '../../../escape'])
  tar.entry({ name: `controller-tools/envtest/${name}` }, script(`echo Kubernetes ${NEWEST}`));
tar.finalize();
const archive = gzipSync(await buffer(tar));

/** A machine with an empty cache, and a server that stands in for the downloads. It is a proxy too. */
async function machine(changes = {}, host = undefined) {
  const asked = [];
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, origin);
    asked.push(pathname);
    if (pathname === '/moved') response.writeHead(302, { location: '/archive' });
    else if (files[pathname] === undefined) response.writeHead(404);
    response.end(files[pathname]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${server.address().port}`;
  const origin = host ? `http://${host}` : address;
  const listed = (version, hash) => ({
    [version]: {
      [`envtest-${version}-${process.platform}-${ARCHITECTURE}.tar.gz`]: {
        hash,
        selfLink: `${origin}/moved`,
      },
    },
  });
  const releases = {
    ...listed(`v${KUBERNETES_RELEASE}.9`, 'old'),
    ...listed(NEWEST, sum('sha512', archive)),
    ...listed('v9.0.0', 'other'),
  };
  const managers = [NEWEST, 'v1.30.2'].flatMap((version) => [
    [managerPath(version), version],
    [`${managerPath(version)}.sha256`, `${sum('sha256', version)}\n`],
  ]);
  const files = {
    '/index': JSON.stringify({ releases }),
    '/archive': archive,
    ...Object.fromEntries(managers),
    ...changes,
  };
  const env = {
    XDG_CACHE_HOME: directoryOf({}),
    OLM_SANDBOX_ENVTEST_INDEX: `${origin}/index`,
    OLM_SANDBOX_RELEASES: origin,
  };
  const find = (more = {}, options = { controllerManager: true }) =>
    findBinaries(options, { ...env, ...more });
  return { find, asked, address };
}

const everything = directoryOf(Object.fromEntries(PROGRAMS.map((name) => [name, ''])));

test('each program is found by itself, in KUBEBUILDER_ASSETS and then on PATH', async () => {
  const { find, asked } = await machine();
  const assets = directoryOf({ 'kube-apiserver': '' });
  expect(await find({ KUBEBUILDER_ASSETS: assets, PATH: `${root}:${everything}` })).toEqual({
    etcd: join(everything, 'etcd'),
    apiServer: join(assets, 'kube-apiserver'),
    controllerManager: join(everything, MANAGER),
  });
  expect(asked).toEqual([]);
});

test.each([
  [{ KUBEBUILDER_ASSETS: root }, 'does not hold kube-apiserver. Correct KUBEBUILDER_ASSETS'],
  [{ OLM_SANDBOX_KUBERNETES: '../x' }, 'Set it to a release such as'],
  [{ OLM_SANDBOX_KUBERNETES: '1.20', PATH: everything }, 'lists no Kubernetes 1.20 for'],
])('%j is refused', async (env, message) => {
  await expect((await machine()).find(env)).rejects.toThrow(message);
});

test('a controller manager that is not wanted is not fetched', async () => {
  const { find, asked } = await machine();
  expect((await find({}, { controllerManager: false })).controllerManager).toBeUndefined();
  expect(asked).toEqual(['/index', '/moved', '/archive']);
});

test('a controller manager that cannot be had is a warning, unless it is asked for', async () => {
  const { find } = await machine({ [`${managerPath(NEWEST)}.sha256`]: undefined });
  const onProgress = vi.fn();
  expect((await find({}, { onProgress })).controllerManager).toBeUndefined();
  const message = expect.stringContaining(`Put ${MANAGER} on your PATH`);
  expect(onProgress).toHaveBeenCalledWith({ stage: 'warning', message });
  await expect(find()).rejects.toMatchObject({ code: 'SANDBOX_INSTALL_FAILED', message });
});

describe.runIf(process.platform === 'linux')('on Linux', () => {
  test('callers that race fill the cache once, with the programs and nothing else', async () => {
    const { find, asked } = await machine();
    const [{ etcd }] = await Promise.all([find(), find(), find()]);
    expect(readdirSync(dirname(etcd))).toEqual(PROGRAMS);
    expect(readdirSync(dirname(dirname(etcd)))).toHaveLength(1);
    expect(asked).toEqual([...new Set(asked)]);
  });

  test.each([
    ['etcd', rmSync],
    ['apiServer', (path) => writeFileSync(path, '')],
    ['controllerManager', rmSync],
  ])('a cache that has lost its %s is refilled', async (name, spoil) => {
    const { find } = await machine();
    const found = await find();
    const content = readFileSync(found[name]);
    spoil(found[name]);
    expect(await find()).toEqual(found);
    expect(readFileSync(found[name])).toEqual(content);
  });

  test("the controller manager is of the release of the user's API server", async () => {
    const PATH = directoryOf({ etcd: '', 'kube-apiserver': 'echo Kubernetes v1.30.2+vendor' });
    const { controllerManager } = await (await machine()).find({ PATH });
    expect(readFileSync(controllerManager, 'utf8')).toBe('v1.30.2');
  });

  test.each(['/archive', managerPath(NEWEST)])('a changed %s is refused', async (path) => {
    const { find } = await machine({ [path]: 'changed' });
    await expect(find()).rejects.toThrow('does not match its published checksum');
  });

  test('downloads go through the proxy', async () => {
    const { find, address } = await machine({}, 'downloads.invalid');
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['HTTP_PROXY', 'http_proxy']) vi.stubEnv(name, address);
    for (const name of ['NO_PROXY', 'no_proxy']) vi.stubEnv(name, '');
    expect(readFileSync((await find()).controllerManager, 'utf8')).toBe(NEWEST);
  });

  test('micromamba is used if it is there', async () => {
    const { find, asked } = await machine();
    const micromamba = `while [ "$1" != --prefix ]; do shift; done
      mkdir -p "$2" && cp -r ${everything} "$2/bin"`;
    await find({ PATH: directoryOf({ micromamba }) });
    expect(asked).toEqual([]);
  });

  test('if micromamba and the download both fail, both causes are given', async () => {
    const { find } = await machine({ '/index': undefined });
    const PATH = directoryOf({ micromamba: 'echo no space left >&2; exit 1' });
    await expect(find({ PATH })).rejects.toThrow(/no space left\n.*answered 404/);
  });
});
