import { generateKeyPairSync } from 'node:crypto';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage, startSigstore } from '@olm-ts/testing/signing';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { requirementsFor, ruleOfOpenShiftPolicy, verifyImage } from './index.ts';

const WORKFLOW = 'https://github.com/acme/operator/.github/workflows/release.yml@refs/tags/v1';
const ISSUER = 'https://token.actions.githubusercontent.com';
const OTHER_DIGEST = `sha256:${'0'.repeat(64)}`;

const [registry, sigstore] = await Promise.all([startRegistry(), startSigstore()]);
afterAll(() => registry.stop());
const [ours, theirs] = [keySigner(), keySigner()];
const byKey = { publicKeys: [ours.pem] };
const keyless = { issuer: ISSUER, identity: WORKFLOW, trustedRoot: sigstore.trustedRoot };

let images = 0;
const newImage = () => registry.add(`team/app-${++images}:v1`, { file: String(images) });
const verify = (image, ...requirements) => verifyImage(image, requirements, registry.options);
async function signed(...signing) {
  const image = await newImage();
  await signImage(registry, image, ...signing);
  return image;
}

describe.each(['tag', 'bundle'])('the %s format', (format) => {
  test.each([
    ['P-256', () => ours],
    ['P-384', () => keySigner(generateKeyPairSync('ec', { namedCurve: 'P-384' }), 'sha384')],
    ['RSA', () => keySigner(generateKeyPairSync('rsa', { modulusLength: 2048 }))],
    ['Ed25519', () => keySigner(generateKeyPairSync('ed25519'), null)],
  ])('names a signer with a %s key, among others', async (_, make) => {
    const signer = make();
    const image = await signed(signer, format);
    const digest = await signImage(registry, image, theirs, format);
    const publicKeys = [keySigner().pem, signer.pem];
    expect(await verify(image, { publicKeys })).toEqual({ image, digest, signers: [signer.name] });
  });

  test.each([
    ['by another key', theirs, {}, /another key/],
    ['that was altered', ours, { alter: (bytes) => Buffer.from(`${bytes} `) }, /or altered/],
    ['that was moved here', ours, { digest: OTHER_DIGEST }, /for another image, "sha256:0000/],
    ['that is no JSON', ours, { alter: () => Buffer.from('\u001b[2J') }, /: it is damaged\./],
  ])('refuses a signature %s', async (_, signer, claims, reason) => {
    const image = await signed(signer, format, claims);
    await expect(verify(image, byKey)).rejects.toMatchObject({
      code: 'SIGNATURE_REJECTED',
      message: expect.stringMatching(new RegExp(`^Image ${image}@sha256.*${reason.source}`)),
    });
  });

  test.each([
    [{}, true],
    [{ identity: undefined, identityRegExp: 'https://github\\.com/acme/.*' }, true],
    [{ identity: undefined, identityRegExp: 'github\\.com/acme/.*' }, false],
    [{ identity: undefined, identityRegExp: 'nobody|https://github' }, false],
    [{ identity: WORKFLOW.slice(0, -1) }, false],
    [{ identity: WORKFLOW.replace('acme', 'ac.e') }, false],
    [{ issuer: 'https://accounts.example.test' }, false],
  ])('a workflow meets %j: %s', async (changes, isMet) => {
    const image = await signed(await sigstore.signer(WORKFLOW, ISSUER), format);
    const outcome = await verify(image, { keyless: { ...keyless, ...changes } }).then(
      ({ signers }) => `signed by ${signers}`,
      ({ message }) => message,
    );
    expect(outcome).toContain(`${isMet ? 'signed' : 'made'} by "${WORKFLOW}" of "${ISSUER}"`);
  });

  test('refuses a certificate of another authority, and one that no log saw', async () => {
    const stranger = await (await startSigstore()).signer(WORKFLOW, ISSUER);
    const foreign = await signed({ ...stranger, log: sigstore.log }, format);
    await expect(verify(foreign, { keyless })).rejects.toThrow(/certificate chain/);
    const unseen = { ...(await sigstore.signer(WORKFLOW, ISSUER)), log: undefined };
    await expect(verify(await signed(unseen, format), { keyless })).rejects.toThrow(/timestamps/);
  });
});

test('refuses an image with no signature, or with only an attestation', async () => {
  await expect(verify(await newImage(), byKey)).rejects.toMatchObject({ code: 'IMAGE_UNSIGNED' });
  const attested = await signed(ours, 'bundle', { predicateType: 'https://spdx.dev/Document' });
  await expect(verify(attested, byKey)).rejects.toThrow(/attestation of type "https:\/\/spdx/);
});

test("refuses a checkpoint whose signer's name is a pattern", async () => {
  const { log } = sigstore;
  function add(entry) {
    const added = log.add(entry);
    const { checkpoint } = added.proof;
    checkpoint.envelope = checkpoint.envelope.replace('— rekor.test', '— (.*)*');
    return added;
  }
  const image = await signed({
    ...(await sigstore.signer(WORKFLOW, ISSUER)),
    log: { ...log, add },
  });
  await expect(verify(image, { keyless })).rejects.toThrow(/checkpoint/);
});

test('a root with a certificate log asks for its stamp', async () => {
  const root = { ...JSON.parse(sigstore.trustedRoot), ctlogs: [sigstore.log.trusted] };
  const image = await signed(await sigstore.signer(WORKFLOW, ISSUER));
  const trustedRoot = JSON.stringify(root);
  await expect(verify(image, { keyless: { ...keyless, trustedRoot } })).rejects.toThrow(/SCT/);
});

test('every requirement must be met', async () => {
  const image = await signed(ours, 'tag');
  const both = [byKey, { publicKeys: [theirs.pem] }];
  await expect(verify(image, ...both)).rejects.toThrow(/another key/);
  await signImage(registry, image, theirs, 'bundle');
  expect((await verify(image, ...both)).signers).toEqual([ours.name, theirs.name]);
});

test.each([
  ['no requirement', []],
  ['no signer', [{}]],
  ['a key that is none', [{ publicKeys: [ours.pem, 'cosign.pub'] }]],
  ['a root that is none', [{ keyless: { ...keyless, trustedRoot: '{' } }]],
  ['no identity', [{ keyless: { ...keyless, identity: undefined } }]],
  ['a broken pattern', [{ keyless: { ...keyless, identity: '', identityRegExp: 'a)|(.*' } }]],
])('a policy with %s refuses', async (_, requirements) => {
  await expect(verify(await signed(ours), ...requirements)).rejects.toMatchObject({
    code: 'INVALID_IMAGE_POLICY',
  });
});

test('reads every page of the referrers API', async () => {
  const image = await newImage();
  const digest = await signImage(registry, image, ours);
  const tag = `team/app-${images}:${digest.replace(':', '-')}`;
  const index = registry.blobs.get(registry.tags.get(tag));
  registry.tags.delete(tag);
  onTestFinished(() => void (registry.intercept = undefined));
  registry.intercept = ({ url }, response) =>
    url.includes('/referrers/') &&
    (url.endsWith('?page=2')
      ? response.end(index)
      : response.writeHead(200, { link: `<${url}?page=2>; rel="next"` }).end('{"manifests":[]}'));
  expect((await verify(image, byKey)).digest).toBe(digest);
});

test('reads signatures at the mirror that has the image', async () => {
  await signed(ours, 'tag');
  const rules = [{ prefix: 'far.test', mirrors: [{ location: registry.host }], blocked: true }];
  const image = `far.test/team/app-${images}:v1`;
  const options = { ...registry.options, registryRules: async () => rules };
  expect(await verifyImage(image, [byKey], options)).toMatchObject({ image, signers: [ours.name] });
});

test.each([
  ['quay.io/acme/app:v1', ['tag']],
  ['quay.io/acme/app:v2', ['acme', 'also']],
  ['QUAY.io:443/acme/deep/app', ['acme', 'also']],
  ['quay.io/acme-corp/app', ['all']],
  ['quay.io/acme/free:v1', []],
  ['a.b.example.test:5000/app', ['domain']],
  ['example.test/app', ['all']],
  ['busybox', ['hub']],
  ['acme/app', ['short']],
  ['quay.io:0443/acme/app:v1', ['tag']],
  ['quay.io/acme/app:dev', []],
  [`quay.io/acme/app:dev@sha256:${'a'.repeat(64)}`, ['acme', 'also']],
  [`quay.io/acme/app:v1@sha256:${'a'.repeat(64)}`, ['tag']],
  [undefined, ['all']],
])('%s must meet %j', (image, want) => {
  const rule = (scope, name) => ({ scopes: [scope], publicKeys: [name] });
  const policy = [
    rule('*', 'all'),
    rule('quay.io/acme', 'acme'),
    { ...rule('quay.io/acme', 'also'), allowUnsigned: true },
    rule('quay.io/acme/app:v1', 'tag'),
    { scopes: ['quay.io/acme/free', 'quay.io/acme/app:dev'], allowUnsigned: true },
    rule('*.example.test', 'domain'),
    rule('index.docker.io/library', 'hub'),
    rule('acme/app', 'short'),
  ];
  expect(requirementsFor(policy, image).flatMap(({ publicKeys }) => publicKeys)).toEqual(want);
});

describe("OpenShift's policies", () => {
  const publicKey = { keyData: btoa(ours.pem) };
  const ruleOf = (signedIdentity, rootOfTrust = { policyType: 'PublicKey', publicKey }) =>
    ruleOfOpenShiftPolicy({ scopes: [registry.host], policy: { rootOfTrust, signedIdentity } });
  const repository = { matchPolicy: 'MatchRepository' };
  const remapIdentity = { prefix: `${registry.host}/team`, signedPrefix: 'far.test' };
  const exact = { matchPolicy: 'ExactRepository', exactRepository: { repository: 'far.test/x' } };

  test.each([
    [undefined, 'HERE:v1', true],
    [undefined, 'HERE:v2', false],
    [undefined, 'HERE', false],
    [repository, 'HERE', true],
    [repository, 'far.test/x', false],
    [exact, 'far.test/x:v9', true],
    [exact, 'HERE:v1', false],
    [{ matchPolicy: 'RemapIdentity', remapIdentity }, 'far.test/APP:v1', true],
    [{ matchPolicy: 'RemapIdentity', remapIdentity }, 'HERE:v1', false],
  ])('%j accepts a signature for %s: %s', async (identity, name, isAccepted) => {
    const image = await newImage();
    const reference = name.replace('HERE', image.slice(0, -3)).replace('APP', `app-${images}`);
    await signImage(registry, image, ours, 'tag', { reference });
    const outcome = await verify(image, ruleOf(identity)).catch(({ message }) => message);
    expect(outcome).toEqual(isAccepted ? expect.any(Object) : expect.stringContaining('not meet'));
  });

  test('the bundle format meets none, since it names no repository', async () => {
    await expect(verify(await signed(ours), ruleOf(repository))).rejects.toThrow(/no repository/);
  });

  test('a Rekor key asks for a log entry', async () => {
    const withLog = { ...publicKey, rekorKeyData: btoa(sigstore.log.pem) };
    const rule = ruleOf(repository, { policyType: 'PublicKey', publicKey: withLog });
    await expect(verify(await signed(ours, 'tag'), rule)).rejects.toThrow(/timestamps/);
    const image = await signed({ ...ours, log: sigstore.log }, 'tag');
    expect((await verify(image, rule)).signers).toEqual([ours.name]);
  });

  test("Fulcio's certificates count", async () => {
    const fulcioCAWithRekor = {
      fulcioCAData: btoa(sigstore.caPem),
      rekorKeyData: btoa(sigstore.log.pem),
      fulcioSubject: { oidcIssuer: ISSUER, signedEmail: 'ann@example.test' },
    };
    const rule = ruleOf(repository, { policyType: 'FulcioCAWithRekor', fulcioCAWithRekor });
    const image = await signed(await sigstore.signer('ann@example.test', ISSUER), 'tag');
    expect((await verify(image, rule)).signers[0]).toContain('ann@example.test');
  });

  test('what asks for more gives no rule', () => {
    expect(ruleOf(undefined, { policyType: 'PKI', pki: {} })).toBeUndefined();
    expect(ruleOf({ ...repository, somethingNew: true })).toBeUndefined();
  });
});
