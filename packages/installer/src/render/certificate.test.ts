import { issueServingCertificate, serviceDnsNames } from '@olm-ts/certificates';
import { appCsv, NOW } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { csvOwner } from '../owner.ts';
import { certificateSecret, summariseCertificate, trustBundle } from './certificate.ts';

const dnsNames = serviceDnsNames({ name: 'app-service', namespace: 'ns' });
const issue = () => issueServingCertificate(dnsNames, { now: NOW });
const [fresh, { ca: old }] = [await issue(), await issue()];
const { ca } = fresh;

test('a certificate is due a month before it expires, and serves only its own Service', () => {
  const summary = (name) =>
    summariseCertificate(certificateSecret(csvOwner(appCsv()), name, fresh), NOW);
  const rotateAt = new Date(NOW.getTime() + 700 * 24 * 3_600_000);
  expect(summary('app-service-cert')).toEqual({ ca, rotateAt });
  expect(summary('other-service-cert')).toBeUndefined();
});

test.each([
  ['a placeholder is replaced', '\n', { keepInjected: true }, ca],
  ['a new CA joins the old', old, {}, ca + old],
  ['both stay during the rollout', ca + old, { keepInjected: true }, ca + old],
  ['the old goes with its last pod', ca + old, { rolledOut: true, keepInjected: true }, ca],
  ['an injected bundle is kept', old, { rolledOut: true, keepInjected: true }, old],
])('%s', (_name, live, state, want) => {
  expect(trustBundle(live, { ca, ...state })).toBe(want);
});
