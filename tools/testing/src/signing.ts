// Signs images in a test registry as cosign does, with keys and authorities that are made here.
import {
  createHash,
  generateKeyPairSync,
  sign,
  X509Certificate,
  type KeyObject,
} from 'node:crypto';
import { parseReference, resolveDigest } from '@olm-ts/oci';
import type { startRegistry } from './registry.ts';

type Registry = Awaited<ReturnType<typeof startRegistry>>;
type Signer = ReturnType<typeof keySigner> & {
  log?: ReturnType<typeof newLog>;
  certificate?: X509Certificate;
};
interface Claims {
  digest: string;
  reference: string;
  predicateType: string;
  alter: (payload: Buffer) => Buffer;
}

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const BUNDLE = 'application/vnd.dev.sigstore.bundle.v0.3+json';
const IN_TOTO = 'application/vnd.in-toto+json';

/** A certificate's list of timestamps, with one from a log that nobody trusts. */
const FOREIGN_STAMP = Buffer.from(`04330031002f${'00'.repeat(43)}04030000`, 'hex');

const base64 = (bytes: Uint8Array | string) => Buffer.from(bytes).toString('base64');
const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest();
const derOf = (key: KeyObject) => key.export({ type: 'spki', format: 'der' });
const newPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });

/** A signer with a key. `pem` is what a policy trusts, and `name` what status calls it. */
export function keySigner({ privateKey, publicKey } = newPair(), hash = 'sha256') {
  return {
    pem: publicKey.export({ type: 'spki', format: 'pem' }),
    name: `key sha256:${sha256(derOf(publicKey)).toString('hex')}`,
    sign: (bytes: Buffer) => sign(hash, bytes, privateKey),
  };
}

/** A transparency log, in which every entry is a tree of its own. */
function newLog() {
  const pair = newPair();
  const key = keySigner(pair);
  const id = sha256(derOf(pair.publicKey));
  const publicKey = { rawBytes: base64(derOf(pair.publicKey)), validFor: { start: new Date(0) } };
  return {
    pem: key.pem,
    trusted: { baseUrl: 'https://rekor.test', publicKey, logId: { keyId: base64(id) } },
    add(entry: object) {
      const body = JSON.stringify(entry);
      const integratedTime = Math.floor(Date.now() / 1000);
      const payload = {
        body: base64(body),
        integratedTime,
        logID: id.toString('hex'),
        logIndex: 0,
      };
      const rootHash = base64(sha256(`\0${body}`));
      const note = `rekor.test\n1\n${rootHash}\n`;
      const seal = base64(Buffer.concat([id.subarray(0, 4), key.sign(Buffer.from(note))]));
      return {
        payload,
        promise: base64(key.sign(Buffer.from(JSON.stringify(payload)))),
        proof: {
          treeSize: 1,
          rootHash,
          checkpoint: { envelope: `${note}\n— rekor.test ${seal}\n` },
        },
      };
    },
  };
}

/** A certificate authority and a log, in memory. */
export async function startSigstore() {
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(algorithm, false, ['sign', 'verify']);
  const common = { notBefore: new Date(Date.now() - 60_000), signingAlgorithm: algorithm };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: 'CN=fulcio.test',
    keys,
    extensions: [new x509.BasicConstraintsExtension(true)],
  });
  const log = newLog();
  const certificates = [{ rawBytes: base64(new Uint8Array(root.rawData)) }];
  return {
    log,
    caPem: root.toString(),
    trustedRoot: JSON.stringify({
      tlogs: [log.trusted],
      certificateAuthorities: [{ certChain: { certificates } }],
    }),
    async signer(identity: string, issuer: string) {
      const pair = newPair();
      const type = identity.includes('://') ? 'url' : 'email';
      const issued = await x509.X509CertificateGenerator.create({
        ...common,
        issuer: root.subject,
        publicKey: derOf(pair.publicKey),
        signingKey: keys.privateKey,
        extensions: [
          new x509.SubjectAlternativeNameExtension([{ type, value: identity }], true),
          new x509.Extension('1.3.6.1.4.1.57264.1.1', false, Buffer.from(issuer)),
          new x509.Extension('1.3.6.1.4.1.11129.2.4.2', false, FOREIGN_STAMP),
        ],
      });
      return { ...keySigner(pair), log, certificate: new X509Certificate(issued.toString()) };
    },
  };
}

function logged({ log }: Signer, signed: Buffer, signature: string) {
  const spec = {
    data: { hash: { algorithm: 'sha256', value: sha256(signed).toString('hex') } },
    signature: { content: signature },
  };
  return log?.add({ apiVersion: '0.0.1', kind: 'hashedrekord', spec });
}

function tagLayer(signer: Signer, { digest, reference, alter }: Claims) {
  const critical = {
    identity: { 'docker-reference': reference },
    image: { 'docker-manifest-digest': digest },
    type: 'cosign container image signature',
  };
  const payload = Buffer.from(JSON.stringify({ critical, optional: null }));
  const signature = base64(signer.sign(payload));
  const entry = logged(signer, payload, signature);
  const receipt = entry && { SignedEntryTimestamp: entry.promise, Payload: entry.payload };
  return {
    bytes: alter(payload),
    mediaType: 'application/vnd.dev.cosign.simplesigning.v1+json',
    annotations: {
      'dev.cosignproject.cosign/signature': signature,
      'dev.sigstore.cosign/certificate': signer.certificate?.toString(),
      'dev.sigstore.cosign/bundle': JSON.stringify(receipt),
    },
  };
}

function bundleLayer(signer: Signer, { digest, predicateType, alter }: Claims) {
  const subject = [{ digest: { sha256: digest.split(':')[1] } }];
  const payload = Buffer.from(JSON.stringify({ subject, predicateType, predicate: {} }));
  const signed = Buffer.from(`DSSEv1 ${IN_TOTO.length} ${IN_TOTO} ${payload.length} ${payload}`);
  const sig = base64(signer.sign(signed));
  const entry = logged(signer, signed, sig);
  const logEntry = entry && {
    logId: signer.log?.trusted.logId,
    kindVersion: { kind: 'hashedrekord', version: '0.0.1' },
    integratedTime: entry.payload.integratedTime,
    inclusionPromise: { signedEntryTimestamp: entry.promise },
    inclusionProof: entry.proof,
    canonicalizedBody: entry.payload.body,
  };
  const bundle = {
    mediaType: BUNDLE,
    dsseEnvelope: { payload: base64(alter(payload)), payloadType: IN_TOTO, signatures: [{ sig }] },
    verificationMaterial: {
      ...(signer.certificate
        ? { certificate: { rawBytes: base64(signer.certificate.raw) } }
        : { publicKey: { hint: 'key' } }),
      tlogEntries: logEntry ? [logEntry] : [],
    },
  };
  return { bytes: Buffer.from(JSON.stringify(bundle)), mediaType: BUNDLE };
}

/**
 * Adds a signature to an image, and resolves with the image's digest. `claims` may give the signed
 * `digest`, `reference` or `predicateType` another value, and `alter` the payload once it is signed.
 */
export async function signImage(
  registry: Registry,
  image: string,
  signer: Signer,
  format = 'bundle',
  claims: Partial<Claims> = {},
) {
  const digest = await resolveDigest(image, registry.options);
  const { repository } = parseReference(image);
  const { bytes, ...layer } = (format === 'tag' ? tagLayer : bundleLayer)(signer, {
    digest,
    reference: `${registry.host}/${repository}`,
    predicateType: 'https://sigstore.dev/cosign/sign/v1',
    alter: (payload) => payload,
    ...claims,
  });
  const tag = `${repository}:${digest.replace(':', '-')}${format === 'tag' ? '.sig' : ''}`;
  const before = JSON.parse(String(registry.blobs.get(registry.tags.get(tag) ?? '') ?? '{}')) as {
    layers?: object[];
    manifests?: object[];
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: MANIFEST,
    config: registry.put({}),
    ...(format === 'bundle' && {
      artifactType: BUNDLE,
      subject: { mediaType: MANIFEST, digest, size: registry.blobs.get(digest)?.length },
    }),
    layers: [...(before.layers ?? []), { ...layer, ...registry.put(bytes) }],
  };
  const referrers = [
    ...(before.manifests ?? []),
    { mediaType: MANIFEST, ...registry.put(manifest) },
  ];
  const document = format === 'tag' ? manifest : { schemaVersion: 2, manifests: referrers };
  registry.tags.set(tag, registry.put(document).digest);
  return digest;
}
