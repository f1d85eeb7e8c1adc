import { createHash } from 'node:crypto';
import { kinds, typeMeta, type Secret } from '@olm-ts/api';
import {
  inspectServingCertificate,
  parseCertificates,
  serviceDnsNames,
  type ServingCertificate,
} from '@olm-ts/certificates';
import { ownedByReference, type InstallOwner } from '../owner.ts';
import type { CertificateSummary } from './install.ts';

/** On a pod template, so that a new certificate rolls the pods. */
export const CA_HASH_ANNOTATION = 'olmcahash';
/** A month leaves time to notice a rollout that is stuck. */
const ROTATE_BEFORE_EXPIRY_MS = 30 * 24 * 3_600_000;

export const toBase64 = (text: string) => Buffer.from(text).toString('base64');
export const fromBase64 = (data = '') => Buffer.from(data, 'base64').toString();

export function caHash(ca: string): string {
  return createHash('sha256').update(ca).digest('hex');
}

/** The Secret that holds a server's certificate, laid out as OLM v0 does. */
export function certificateSecret(
  owner: InstallOwner,
  name: string,
  { ca, certificate, key }: ServingCertificate,
): Secret {
  return {
    ...typeMeta(kinds.Secret),
    metadata: {
      ...ownedByReference(owner, name),
      annotations: { [CA_HASH_ANNOTATION]: caHash(ca) },
    },
    type: 'kubernetes.io/tls',
    data: { 'tls.crt': toBase64(certificate), 'tls.key': toBase64(key), olmCAKey: toBase64(ca) },
  };
}

/** The certificate that `certificateSecret` put in a Secret. */
export function certificateIn({ data }: Secret): ServingCertificate {
  return {
    ca: fromBase64(data?.olmCAKey),
    certificate: fromBase64(data?.['tls.crt']),
    key: fromBase64(data?.['tls.key']),
  };
}

/** Undefined unless the Secret `<service>-cert` holds a certificate that is valid for that Service. */
export function summariseCertificate(secret: Secret, now: Date): CertificateSummary | undefined {
  const { name, namespace } = secret.metadata;
  const serving = certificateIn(secret);
  const dnsNames = serviceDnsNames({ name: name.replace(/-cert$/, ''), namespace });
  const inspection = inspectServingCertificate(serving, dnsNames, now);
  if (!inspection.valid) return undefined;
  const rotateAt = new Date(inspection.expiresAt.getTime() - ROTATE_BEFORE_EXPIRY_MS);
  return { ca: serving.ca, rotateAt };
}

export interface TrustState {
  /** The CA of the certificate that new pods get. */
  readonly ca: string;
  /** Whether every pod has that certificate. */
  readonly rolledOut: boolean;
  /** Whether a bundle that someone else put there is left alone. */
  readonly keepInjected: boolean;
}

/**
 * The PEM that a caller of a Service must trust, given what it trusts now. Earlier CAs stay until
 * the last pod that serves their certificate has gone.
 */
export function trustBundle(live: string, { ca, rolledOut, keepInjected }: TrustState): string {
  if (live === ca) return ca;
  const trusted = parseCertificates(live).map(String);
  const ours = parseCertificates(ca).map(String);
  const includesOurs = ours.every((each) => trusted.includes(each));
  if (trusted.length > 0 && !includesOurs && keepInjected) return live;
  if (rolledOut) return ca;
  // The oldest are those in use. The limit keeps a rotation that fails again and again from piling up.
  return includesOurs ? live : ca + trusted.slice(-2).join('');
}
