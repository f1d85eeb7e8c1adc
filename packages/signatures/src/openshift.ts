// OpenShift's ClusterImagePolicy and ImagePolicy, as rules.
import { createHash, createPublicKey, X509Certificate } from 'node:crypto';
import * as z from 'zod';
import type { ImageRule, Requirement, SignedIdentity } from './policy.ts';
import { pemBlocks } from './signers.ts';

const pem = z.base64().transform((data) => Buffer.from(data, 'base64').toString());

// Strict, since a field that is not known here may ask for more.
const rootOfTrust = z.union([
  z.strictObject({
    policyType: z.literal('PublicKey'),
    publicKey: z.strictObject({ keyData: pem, rekorKeyData: pem.optional() }),
  }),
  z.strictObject({
    policyType: z.literal('FulcioCAWithRekor'),
    fulcioCAWithRekor: z.strictObject({
      fulcioCAData: pem,
      rekorKeyData: pem,
      fulcioSubject: z.strictObject({ oidcIssuer: z.string(), signedEmail: z.string() }),
    }),
  }),
]);

const signedIdentity = z.union([
  z.strictObject({ matchPolicy: z.enum(['MatchRepoDigestOrExact', 'MatchRepository']).optional() }),
  z.strictObject({
    matchPolicy: z.literal('ExactRepository'),
    exactRepository: z.strictObject({ repository: z.string() }),
  }),
  z.strictObject({
    matchPolicy: z.literal('RemapIdentity'),
    remapIdentity: z.strictObject({ prefix: z.string(), signedPrefix: z.string() }),
  }),
]);

const policySpec = z.strictObject({
  scopes: z.array(z.string()),
  policy: z.strictObject({ rootOfTrust, signedIdentity: signedIdentity.default({}) }),
});

function trustedRootOf(rekorKey: string, fulcioCertificates = ''): string {
  const der = createPublicKey(rekorKey).export({ type: 'spki', format: 'der' });
  const validFor = { start: new Date(0) };
  const log = {
    publicKey: { rawBytes: der.toString('base64'), validFor },
    logId: { keyId: createHash('sha256').update(der).digest('base64') },
  };
  const certificates = pemBlocks(fulcioCertificates).map((block) => ({
    rawBytes: new X509Certificate(block).raw.toString('base64'),
  }));
  return JSON.stringify({
    tlogs: [log],
    certificateAuthorities: [{ certChain: { certificates } }],
  });
}

function signerOf(root: z.infer<typeof rootOfTrust>): Requirement {
  if (root.policyType === 'PublicKey') {
    const { keyData, rekorKeyData } = root.publicKey;
    return { publicKeys: [keyData], keyLogRoot: rekorKeyData && trustedRootOf(rekorKeyData) };
  }
  const { fulcioCAData, rekorKeyData, fulcioSubject } = root.fulcioCAWithRekor;
  const { oidcIssuer: issuer, signedEmail: identity } = fulcioSubject;
  return { keyless: { issuer, identity, trustedRoot: trustedRootOf(rekorKeyData, fulcioCAData) } };
}

function identityOf(rule: z.infer<typeof signedIdentity>): SignedIdentity {
  switch (rule.matchPolicy) {
    case 'ExactRepository':
      return { type: 'exactRepository', ...rule.exactRepository };
    case 'RemapIdentity':
      return { type: 'remapIdentity', ...rule.remapIdentity };
    case 'MatchRepository':
      return { type: 'matchRepository' };
    default:
      return { type: 'matchRepoDigestOrExact' };
  }
}

/** The rule in a policy's `spec`, or undefined unless all that it asks for can be checked here. */
export function ruleOfOpenShiftPolicy(spec: unknown): ImageRule | undefined {
  try {
    const { scopes, policy } = policySpec.parse(spec);
    return {
      scopes,
      ...signerOf(policy.rootOfTrust),
      signedIdentity: identityOf(policy.signedIdentity),
    };
  } catch {
    return undefined;
  }
}
