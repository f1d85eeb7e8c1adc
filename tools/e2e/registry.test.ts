import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readBundle } from '@olm-ts/bundle';
import { createAuthority } from '@olm-ts/certificates';
import { dockerConfigCredentials, openImage, resolveDigest } from '@olm-ts/oci';
import { pushImage } from '@olm-ts/oci/push';
import { bundleFiles } from '@olm-ts/testing/bundle-files';
import { everything, textsOf } from '@olm-ts/testing/tars';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';

// These need the program `docker-registry` (CNCF Distribution) on PATH, and no cluster.

/** The bcrypt hash of "secret". */
const HTPASSWD = 'ann:$2b$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW';

let host, options, stop;
const loggedInWith = (password) =>
  dockerConfigCredentials([{ auths: { [host]: { username: 'ann', password } } }]);

beforeAll(async () => {
  const root = await mkdtemp(join(tmpdir(), 'registry-'));
  const write = async (name, content) => (
    await writeFile(join(root, name), content),
    join(root, name)
  );
  const authority = await createAuthority();
  const issued = await authority.issue({
    usage: 'server',
    commonName: 'registry',
    dnsNames: [],
    ipAddresses: ['127.0.0.1'],
  });
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(root, 'data') } },
    auth: { htpasswd: { realm: 'test', path: await write('htpasswd', HTPASSWD) } },
    http: {
      addr: '127.0.0.1:0',
      tls: {
        certificate: await write('cert', issued.certificate),
        key: await write('key', issued.key),
      },
    },
  };
  const registry = spawn(
    'docker-registry',
    ['serve', await write('config', JSON.stringify(config))],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  await once(registry, 'spawn');
  stop = async () => {
    registry.kill();
    await once(registry, 'exit');
    await rm(root, { recursive: true });
  };
  let log = '';
  registry.stderr.on('data', (text) => (log += text));
  host = await vi.waitFor(
    () => /listening on ([\d.:]+)/.exec(log)?.[1] ?? expect.fail(log),
    60_000,
  );
  options = { ca: authority.certificate, credentials: loggedInWith('secret') };
});

afterAll(() => stop?.());

test('pushes a bundle and reads it back, by tag and by digest', async () => {
  const digest = await pushImage(`${host}/team/widget:v1`, { files: bundleFiles() }, options);
  expect(await resolveDigest(`${host}/team/widget:v1`, options)).toBe(digest);
  expect(await readBundle(`${host}/team/widget@${digest}`, options)).toMatchObject({
    package: 'widget',
    digest,
  });
});

test('builds on an image of another repository, and streams megabytes', async () => {
  const big = randomBytes(4_000_000).toString('hex');
  await pushImage(`${host}/base`, { files: { big, replaced: 'old' } }, options);
  await pushImage(`${host}/built`, { base: `${host}/base`, files: { replaced: 'new' } }, options);
  const files = await textsOf((await openImage(`${host}/built`, options)).files(everything));
  expect([files.big === big, files.replaced]).toEqual([true, 'new']);
});

test.each([
  { code: 'IMAGE_NOT_FOUND', changes: () => ({}) },
  { code: 'LOGIN_REFUSED', changes: () => ({ credentials: loggedInWith('wrong') }) },
  { code: 'UNTRUSTED_CERTIFICATE', changes: () => ({ ca: undefined }) },
])('reports $code', async ({ code, changes }) => {
  await expect(openImage(`${host}/missing`, { ...options, ...changes() })).rejects.toMatchObject({
    code,
  });
});
