import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseReference } from '../reference.ts';
import { credentialsIn } from './docker-config.ts';
import { configFiles, localCredentials } from './local.ts';

const entry = (username: string) => ({ auth: btoa(`${username}:a:b`) });
const login = (username: string) => ({ username, password: 'a:b' });

test.each([
  { key: 'r.test', image: 'r.test/a', applies: true },
  { key: 'https://r.test/v2/', image: 'r.test/a', applies: true },
  { key: 'https://index.docker.io/v1/', image: 'etcd', applies: true },
  { key: '*.r.test', image: 'eu.r.test/a', applies: true },
  { key: 'r.test/team', image: 'r.test/team/a', applies: true },
  { key: 'r.test/team', image: 'r.test/teams/a', applies: false },
  { key: 'r.test', image: 'r.test:5000/a', applies: false },
  { key: 'r.test', image: 'r.test.other.test/a', applies: false },
  { key: 'eu*.r.test', image: 'eu-west.r.test/a', applies: true },
  { key: 'eu*u.r.test', image: 'eu.r.test/a', applies: false },
  { key: 'r.*', image: 'r.test:5000/a', applies: false },
  { key: '*.test', image: 'a.b.test/a', applies: false },
])('a login for $key applies to $image: $applies', ({ key, image, applies }) => {
  const found = credentialsIn({ auths: { [key]: entry('ann') } }, parseReference(image));
  expect(found).toEqual(applies ? [login('ann')] : []);
});

test('the most specific login comes first', () => {
  const auths = {
    '*.test': entry('c'),
    'r.test': { identitytoken: 'b' },
    'r.test/team': entry('a'),
  };
  expect(credentialsIn({ auths }, parseReference('r.test/team/app'))).toEqual([
    login('a'),
    { identityToken: 'b' },
    login('c'),
  ]);
});

async function loginsIn(files: Record<string, string | object>) {
  const home = await mkdtemp(join(tmpdir(), 'logins-'));
  onTestFinished(() => rm(home, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(
      join(home, path),
      typeof content === 'string' ? content : JSON.stringify(content),
      { mode: 0o755 },
    );
  }
  return localCredentials({ HOME: home, XDG_RUNTIME_DIR: join(home, 'run'), PATH: home })(
    parseReference('r.test/a'),
  );
}

test("reads Docker's and Podman's files", async () => {
  const files = {
    '.docker/config.json': { auths: { 'r.test': entry('docker') } },
    'run/containers/auth.json': { auths: { 'r.test': entry('podman') } },
    '.config/containers/auth.json': { auths: { 'r.test': entry('kept') } },
    '.dockercfg': { 'r.test': entry('legacy') },
  };
  expect(await loginsIn(files)).toEqual(['podman', 'kept', 'docker', 'legacy'].map(login));
});

test("without XDG_RUNTIME_DIR, Podman's logins are under /run/containers", () => {
  expect(configFiles({ HOME: '/home/ann' }, 1000)[0]).toBe('/run/containers/1000/auth.json');
});

test.each([{ credHelpers: { 'r.test': 'mine' } }, { credsStore: 'mine', auths: { 'r.test': {} } }])(
  'asks the helper in %j',
  async (config) => {
    const helper = `#!/bin/sh\nread host\necho "{\\"Username\\":\\"$1 $host\\",\\"Secret\\":\\"a:b\\"}"`;
    expect(
      await loginsIn({ '.docker/config.json': config, 'docker-credential-mine': helper }),
    ).toEqual([login('get r.test')]);
  },
);

test('a helper that has no login is no failure', async () => {
  const helper = '#!/bin/sh\necho credentials not found in native keychain\nexit 1';
  expect(
    await loginsIn({
      '.docker/config.json': { credsStore: 'mine' },
      'docker-credential-mine': helper,
    }),
  ).toEqual([]);
});

test.each([
  { config: { credsStore: 'gone' }, message: /"docker-credential-gone" is not on PATH/ },
  {
    config: '{"auths": hunter2',
    message: /config.json: it is not valid JSON\. Mend or remove the file\.$/,
  },
])('names what cannot be read: $message', async ({ config, message }) => {
  await expect(loginsIn({ '.docker/config.json': config })).rejects.toThrow(message);
});
