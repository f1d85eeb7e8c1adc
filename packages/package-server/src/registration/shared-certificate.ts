import { CATALOG_SERVICE, kinds, typeMeta, type Secret } from '@olm-ts/api';
import {
  inspectServingCertificate,
  issueServingCertificate,
  mergeCaBundles,
  serviceDnsNames,
  type ServingCertificate,
} from '@olm-ts/certificates';
import { isAlreadyExists, isConflict } from '@olm-ts/kube';
import { certificateSecretName } from '../names.ts';
import type { Installation } from './reachability.ts';

const RENEW_BEFORE_MS = 30 * 86_400_000;

/**
 * The certificate of every replica. Whichever finds it missing or near its end issues the next;
 * if several do, one write wins and the others take that.
 */
export async function sharedCertificate(
  { client, service, ownerReferences }: Installation,
  signal: AbortSignal,
): Promise<ServingCertificate> {
  const name = { namespace: service.namespace, name: certificateSecretName(service.name) };
  // The same pods answer for ClusterCatalogs, which thus need no certificate of their own.
  const dnsNames = [service, { ...service, name: CATALOG_SERVICE }].flatMap((each) =>
    serviceDnsNames(each),
  );
  for (;;) {
    const secret = await client.get(kinds.Secret, name, { signal });
    const held = certificateIn(secret);
    const renewalHorizon = new Date(Date.now() + RENEW_BEFORE_MS);
    if (inspectServingCertificate(held, dnsNames, renewalHorizon).valid) return held;

    const issued = await issueServingCertificate(dnsNames);
    // The old CA stays trusted, for the replicas that have yet to switch.
    const next = { ...issued, ca: mergeCaBundles([issued.ca, held.ca]) };
    const data = {
      'ca.crt': btoa(next.ca),
      'tls.crt': btoa(next.certificate),
      'tls.key': btoa(next.key),
    };
    const metadata = { ...name, ownerReferences };
    const blank = { ...typeMeta(kinds.Secret), metadata, type: 'kubernetes.io/tls' };
    try {
      if (secret) await client.update({ ...secret, data }, { signal });
      else await client.create({ ...blank, data }, { signal });
      return next;
    } catch (error) {
      if (!isAlreadyExists(error) && !isConflict(error)) throw error;
    }
  }
}

function certificateIn(secret: Secret | undefined): ServingCertificate {
  const read = (key: string) => atob(secret?.data?.[key] ?? '');
  return { ca: read('ca.crt'), certificate: read('tls.crt'), key: read('tls.key') };
}
