// Cosign's two formats, brought to one shape. Nothing that is read here is trusted yet.
import { createHash, X509Certificate } from 'node:crypto';
import { quoted, type SignatureArtifact, type SignatureLayer } from '@olm-ts/oci';
import { BUNDLE_V01_MEDIA_TYPE, bundleFromJSON, type Bundle } from '@sigstore/bundle';
import { dsse } from '@sigstore/core';

const SIMPLE_SIGNING = 'application/vnd.dev.cosign.simplesigning.v1+json';
const SIGSTORE_BUNDLE = 'application/vnd.dev.sigstore.bundle';
const IN_TOTO = 'application/vnd.in-toto+json';
const SIGN_PREDICATE = 'https://sigstore.dev/cosign/sign/v1';
const SIGNATURE_TYPE = 'cosign container image signature';

export interface Signature {
  /** The signature with its certificate, log entries and timestamps. */
  readonly bundle: Bundle;
  /** The bytes that were signed. */
  readonly signed: Buffer;
  /** The image digests that those bytes name. */
  readonly digests: readonly string[];
  /** The name that they give the image. The bundle format has none. */
  readonly reference?: string | undefined;
  /** PEM certificates that may link the signer's to a root. */
  readonly chain?: string | undefined;
}

interface SimpleSigning {
  readonly critical?: {
    readonly type?: unknown;
    readonly image?: { readonly 'docker-manifest-digest'?: unknown };
    readonly identity?: { readonly 'docker-reference'?: unknown };
  };
}

interface RekorReceipt {
  readonly SignedEntryTimestamp: string;
  readonly Payload: { body: string; integratedTime: number; logID: string; logIndex: number };
}

interface Statement {
  readonly predicateType?: unknown;
  readonly subject?: readonly { readonly digest?: Record<string, string> }[];
}

function logEntryOf(json: string) {
  const { SignedEntryTimestamp, Payload } = JSON.parse(json) as RekorReceipt;
  const { kind, apiVersion } = JSON.parse(atob(Payload.body)) as Record<string, string>;
  return {
    logIndex: String(Payload.logIndex),
    logId: { keyId: Buffer.from(Payload.logID, 'hex').toString('base64') },
    kindVersion: { kind, version: apiVersion },
    integratedTime: String(Payload.integratedTime),
    inclusionPromise: { signedEntryTimestamp: SignedEntryTimestamp },
    canonicalizedBody: Payload.body,
  };
}

function timestampOf(json: string) {
  return { signedTimestamp: (JSON.parse(json) as Record<string, string>).SignedRFC3161Timestamp };
}

function fromTagFormat(payload: Buffer, { annotations = {} }: SignatureLayer): Signature {
  const { critical } = JSON.parse(payload.toString()) as SimpleSigning;
  if (critical?.type !== SIGNATURE_TYPE) throw new Error('it is not an image signature');
  const {
    'dev.cosignproject.cosign/signature': signature,
    'dev.sigstore.cosign/certificate': certificate,
    'dev.sigstore.cosign/chain': chain,
    'dev.sigstore.cosign/bundle': receipt,
    'dev.sigstore.cosign/rfc3161timestamp': timestamp,
  } = annotations;
  const rawBytes = certificate && new X509Certificate(certificate).raw.toString('base64');
  const digest = createHash('sha256').update(payload).digest('base64');
  const bundle = bundleFromJSON({
    mediaType: BUNDLE_V01_MEDIA_TYPE,
    messageSignature: { messageDigest: { algorithm: 'SHA2_256', digest }, signature },
    verificationMaterial: {
      ...(rawBytes
        ? { x509CertificateChain: { certificates: [{ rawBytes }] } }
        : { publicKey: { hint: 'unknown' } }),
      tlogEntries: receipt ? [logEntryOf(receipt)] : [],
      timestampVerificationData: { rfc3161Timestamps: timestamp ? [timestampOf(timestamp)] : [] },
    },
  });
  const digests = [String(critical.image?.['docker-manifest-digest'])];
  const reference = critical.identity?.['docker-reference'];
  return {
    bundle,
    signed: payload,
    digests,
    chain,
    ...(typeof reference === 'string' && { reference }),
  };
}

function fromBundleFormat(json: Buffer): Signature {
  const bundle = bundleFromJSON(JSON.parse(json.toString()));
  const envelope = bundle.content.$case === 'dsseEnvelope' && bundle.content.dsseEnvelope;
  if (!envelope || envelope.payloadType !== IN_TOTO) throw new Error('it holds no statement');
  const { predicateType, subject = [] } = JSON.parse(envelope.payload.toString()) as Statement;
  // A signed report on an image, such as a scan, does not approve of it.
  if (predicateType !== SIGN_PREDICATE)
    throw new Error(`it is an attestation of type ${quoted(String(predicateType))}`);
  return {
    bundle,
    signed: dsse.preAuthEncoding(envelope.payloadType, envelope.payload),
    digests: subject.flatMap(({ digest = {} }) => Object.entries(digest).map((it) => it.join(':'))),
  };
}

export function holdsSignature({ format }: SignatureArtifact, { mediaType }: SignatureLayer) {
  return format === 'tag'
    ? mediaType === SIMPLE_SIGNING
    : String(mediaType).startsWith(SIGSTORE_BUNDLE);
}

/** Throws unless the bytes of a layer are a signature of an image. */
export function parseSignature(bytes: Buffer, layer: SignatureLayer): Signature {
  return layer.mediaType === SIMPLE_SIGNING ? fromTagFormat(bytes, layer) : fromBundleFormat(bytes);
}
