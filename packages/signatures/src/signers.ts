// Who made a signature. The cryptography is that of Node and of Sigstore's verifier.
import { createHash, createPublicKey, verify, X509Certificate, type KeyObject } from 'node:crypto';
import { digestOf, quoted } from '@olm-ts/oci';
import { X509Certificate as SigstoreCertificate } from '@sigstore/core';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import {
  toSignedEntity,
  toTrustMaterial,
  Verifier,
  type SignedEntity,
  type TrustMaterial,
} from '@sigstore/verify';
import type { Signature } from './formats.ts';
import type { Keyless, Requirement } from './policy.ts';

/** Gives the signer's name, or throws with why the signature is not theirs. */
export type SignerCheck = (signature: Pick<Signature, 'bundle' | 'signed' | 'chain'>) => string;

/** Cosign 2 hashes with SHA-256 for every curve, and cosign 3 with the curve's own. */
const CURVE_HASHES: Record<string, string> = { secp384r1: 'sha384', secp521r1: 'sha512' };
const MAX_CHAIN = 4;

/** The PEM blocks in a text. */
export function pemBlocks(text: string): string[] {
  return text.match(/-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? [];
}

function isSignedWith(key: KeyObject, signed: Buffer, signature: Buffer): boolean {
  const own = CURVE_HASHES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  const hashes = key.asymmetricKeyType === 'ed25519' ? [null] : ['sha256', ...(own ? [own] : [])];
  return hashes.some((hash) => verify(hash, signed, key, signature));
}

function entityOf({ bundle, signed }: Parameters<SignerCheck>[0]): SignedEntity {
  const entity = toSignedEntity(bundle, signed);
  const content = entity.signature;
  const signedDigest = createHash('sha256').update(signed).digest();
  const { content: held } = bundle;
  if (held.$case === 'messageSignature' && !content.compareDigest(signedDigest))
    throw new Error('its digest is not that of what was signed');
  // The verifier runs these names as regular expressions.
  const checkpoints = entity.tlogEntries.map((it) => it.inclusionProof?.checkpoint?.envelope ?? '');
  if (checkpoints.some((text) => /— \S*[*+?{(|]/.test(text)))
    throw new Error("its log's checkpoint has a malformed signer");
  return {
    ...entity,
    signature: {
      signature: content.signature,
      compareSignature: (other) => content.compareSignature(other),
      // Rekor v2 logs an envelope by the digest of all that was signed.
      compareDigest: (digest) => content.compareDigest(digest) || digest.equals(signedDigest),
      verifySignature: (key) => isSignedWith(key, signed, content.signature),
    },
  };
}

function trustOf(trustedRoot: string): TrustMaterial {
  const root = TrustedRoot.fromJSON(JSON.parse(trustedRoot));
  if (root.tlogs.some(({ publicKey }) => !publicKey?.validFor?.start))
    throw new Error('a log in the trusted root does not say since when its key is valid');
  return toTrustMaterial(root);
}

function keyCheck(pems: readonly string[], keyLogRoot: string | undefined): SignerCheck {
  const keys = pems.flatMap((text) => {
    const blocks = pemBlocks(text);
    if (blocks.length === 0 || !blocks.every((block) => /^[^\n]*PUBLIC KEY-/.test(block)))
      throw new Error('a key is not a public key in PEM');
    return blocks.map((block) => createPublicKey(block));
  });
  const trust = keyLogRoot === undefined ? undefined : trustOf(keyLogRoot);
  return (signature) => {
    const entity = entityOf(signature);
    const key = keys.find((each) => entity.signature.verifySignature(each));
    if (!key) throw new Error('it was made with another key, or altered');
    if (trust) {
      const publicKey = () => ({ publicKey: key, validFor: () => true });
      const keyed = { ...entity, key: { $case: 'public-key', hint: '' } } as const;
      new Verifier({ ...trust, publicKey }).verify(keyed);
    }
    return `key ${digestOf(key.export({ type: 'spki', format: 'der' }))}`;
  };
}

/** Adds to each authority the certificates of a signature's chain that the authority issued. */
function withIntermediates(trust: TrustMaterial, chain = ''): TrustMaterial {
  const offered = pemBlocks(chain)
    .slice(0, MAX_CHAIN)
    .map((block) => new X509Certificate(block))
    .filter(({ ca }) => ca)
    .map(({ raw }) => SigstoreCertificate.parse(raw));
  const certificateAuthorities = trust.certificateAuthorities.map((authority) => {
    const issued = offered.filter((each) => authority.certChain.some((ca) => each.verify(ca)));
    return { ...authority, certChain: [...issued, ...authority.certChain] };
  });
  return { ...trust, certificateAuthorities };
}

/**
 * The verifier fails a certificate that a log outside the root has stamped, even if the root lists
 * none, as OpenShift's never do. It looks for the stamps in a clone, so that is given none.
 */
function hideLogStamps(certificate: SigstoreCertificate): void {
  const clone = certificate.clone();
  clone.extensions.length = 0;
  certificate.clone = () => clone;
}

function identityTest({ identity, identityRegExp }: Keyless): (name: string) => boolean {
  if (identity && !identityRegExp) return (name) => name === identity;
  if (identity || !identityRegExp) throw new Error('give one of identity and identityRegExp');
  // Compiled alone first, so that no stray bracket can escape the anchors.
  const pattern = new RegExp(`^(?:${new RegExp(identityRegExp).source})$`);
  return (name) => pattern.test(name);
}

function keylessCheck(keyless: Keyless): SignerCheck {
  const isWanted = identityTest(keyless);
  const trust = trustOf(keyless.trustedRoot);
  if (trust.certificateAuthorities.length === 0)
    throw new Error('the trusted root has no certificate authority');
  const thresholds = {
    tlogThreshold: Math.min(trust.tlogs.length, 1),
    ctlogThreshold: Math.min(trust.ctlogs.length, 1),
    timestampThreshold: 1,
  };
  return (signature) => {
    const entity = entityOf(signature);
    if (entity.key.$case !== 'certificate') throw new Error('it has no certificate');
    if (trust.ctlogs.length === 0) hideLogStamps(entity.key.certificate);
    const verifier = new Verifier(withIntermediates(trust, signature.chain), thresholds);
    const { subjectAlternativeName: name = '', extensions } =
      verifier.verify(entity).identity ?? {};
    const issuer = extensions?.issuer ?? '';
    const signer = `${quoted(name)} of ${quoted(issuer)}`;
    if (issuer !== keyless.issuer || !isWanted(name)) throw new Error(`it was made by ${signer}`);
    return signer;
  };
}

/** A check for each kind of signer that a requirement accepts. Throws if it cannot be read. */
export function signerChecksOf({ publicKeys, keyLogRoot, keyless }: Requirement): SignerCheck[] {
  const checks = [
    ...(publicKeys?.length ? [keyCheck(publicKeys, keyLogRoot)] : []),
    ...(keyless ? [keylessCheck(keyless)] : []),
  ];
  if (checks.length === 0) throw new Error('it names no public key and no keyless signer');
  return checks;
}
