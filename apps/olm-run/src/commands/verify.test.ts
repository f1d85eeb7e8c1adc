import { bundle, csv } from '@olm-ts/testing';
import { writeFiles } from '@olm-ts/testing/bundles';
import { imageFilesOf } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage, startSigstore } from '@olm-ts/testing/signing';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { example, olmRun } from '../testing/olm-run.ts';

const [registry, sigstore] = await Promise.all([startRegistry(), startSigstore()]);
afterAll(() => registry.stop());
const signer = keySigner();
const FILES = {
  'key.pub': signer.pem,
  'cosign.key': signer.pem.replaceAll('PUBLIC', 'ENCRYPTED SIGSTORE PRIVATE'),
  'root.json': sigstore.trustedRoot,
  'registries.conf': `[[registry]]\nprefix = "far.test"\nlocation = "${registry.host}"\ninsecure = true`,
};
let files;
beforeEach(() => void (files = writeFiles(FILES)));
const run = (...args) => olmRun(args, { CONTAINERS_REGISTRIES_CONF: `${files}/registries.conf` });
const push = (name) => registry.add(`${name}:v1`, imageFilesOf(bundle(csv(name))));

test('verify names a keyless signer, through the mirror in registries.conf', async () => {
  const author = await sigstore.signer('ann@example.test', 'https://login.test');
  const digest = await signImage(registry, await push('keyless'), author);
  const { exitCode, stdout } = await run(
    ...['verify', 'far.test/keyless:v1', '--trusted-root', `${files}/root.json`],
    ...['--certificate-identity', 'ann@example.test'],
    ...['--certificate-oidc-issuer', 'https://login.test'],
  );
  expect({ exitCode, stdout }).toEqual({
    exitCode: 0,
    stdout: `far.test/keyless:v1@${digest} is signed by "ann@example.test" of "https://login.test".\n`,
  });
});

test('a command that pulls reads a bundle only once it is signed', async () => {
  const image = await push('keyed');
  const preview = () =>
    run('bundle', 'far.test/keyed:v1', '--dry-run', '-o', 'json', '--key', `${files}/key.pub`);
  expect(JSON.parse((await preview()).stdout).error.code).toBe('IMAGE_UNSIGNED');
  await signImage(registry, image, signer);
  expect((await preview()).exitCode).toBe(0);
});

test('a private key is refused by its file, before a mirror could record it', async () => {
  const key = `${files}/cosign.key`;
  const { exitCode, stderr } = await run('mirror', '--from', files, '--dry-run', '--key', key);
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringMatching(/cosign\.key cannot be read: a key is not a public key/),
  });
});

test.each([
  ['no signer', ['verify', 'far.test/a'], 2, /name the signer/],
  ['half a signer', ['validate', 'far.test/a', '--certificate-identity', 'a'], 2, /--trusted-root/],
  [
    'a directory',
    ['bundle', example('0.1.0'), '--dry-run', '--key', 'key.pub'],
    1,
    /no signature to check/,
  ],
])('refuses %s', async (_, args, exitCode, message) => {
  expect(await run(...args)).toMatchObject({ exitCode, stderr: expect.stringMatching(message) });
});
