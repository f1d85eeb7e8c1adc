// Which rule applies to an image. It loads no library, so asking costs nothing.
import { canonicalRegistry, DOCKER_HUB, parseReference, scopesOf } from '@olm-ts/oci/reference';

/** A signer whom Fulcio gave a certificate. */
export interface Keyless {
  readonly issuer: string;
  /** An e-mail address or a URI. */
  readonly identity?: string | undefined;
  /** In place of `identity`. All of the identity must match. */
  readonly identityRegExp?: string | undefined;
  /** The text of a `trusted_root.json`. Each kind of log that it lists must have seen the signature. */
  readonly trustedRoot: string;
}

/** The name that a signature must give its image, as in containers' `policy.json`. */
export type SignedIdentity =
  | { readonly type: 'matchRepoDigestOrExact' | 'matchRepository' }
  | { readonly type: 'exactRepository'; readonly repository: string }
  | { readonly type: 'remapIdentity'; readonly prefix: string; readonly signedPrefix: string };

/** Who must have signed. One valid signature by any of the signers meets it. */
export interface Requirement {
  /** In PEM. */
  readonly publicKeys?: readonly string[] | undefined;
  /** A `trusted_root.json` with a log that must have seen a signature by one of `publicKeys`. */
  readonly keyLogRoot?: string | undefined;
  readonly keyless?: Keyless | undefined;
  /** Without it, a signature binds the digest alone, and holds wherever the image is copied. */
  readonly signedIdentity?: SignedIdentity | undefined;
}

/** An entry of an image policy. */
export interface ImageRule extends Requirement {
  /** References, repositories, their prefixes, hosts, `*.domain`, or `*`. */
  readonly scopes: readonly string[];
  /** Exempts these scopes from a wider rule. */
  readonly allowUnsigned?: boolean | undefined;
}

/** Another spelling must not take an image out of a scope. One with no host is Docker Hub's. */
function canonical(scope: string): string {
  const whole = /^(\*|localhost\b|[^/]*[.:])/.test(scope) ? scope : `${DOCKER_HUB}/${scope}`;
  return whole.replace(/^[^/]+/, (host) => canonicalRegistry(host.replace(/:0*443$/, '')));
}

const isExemption = ({ allowUnsigned, publicKeys, keyless }: ImageRule) =>
  allowUnsigned && !publicKeys && !keyless;

const covers = ({ scopes }: ImageRule, scope: string) => scopes.map(canonical).includes(scope);

/** The most specific scope that a policy has for an image. Only `*` covers what has no image. */
export function scopeFor(policy: readonly ImageRule[], image: string | undefined) {
  if (policy.length === 0) return undefined;
  if (image === undefined) return policy.some((rule) => covers(rule, '*')) ? '*' : undefined;
  const reference = parseReference(image);
  // A registry ignores the tag beside a digest, so that tag can exempt nothing.
  const binding = scopesOf(reference.digest ? { ...reference, tag: undefined } : reference);
  const applies = (rule: ImageRule, scope: string) =>
    covers(rule, canonical(scope)) && (binding.includes(scope) || !isExemption(rule));
  const found = scopesOf(reference).find((scope) => policy.some((rule) => applies(rule, scope)));
  return found && canonical(found);
}

/** What an image must meet, all of it: the rules of its most specific scope. */
export function requirementsFor(
  policy: readonly ImageRule[],
  image: string | undefined,
): Requirement[] {
  const scope = scopeFor(policy, image);
  return policy
    .filter((rule) => scope !== undefined && covers(rule, scope) && !isExemption(rule))
    .map(({ scopes, allowUnsigned, ...requirement }) => requirement);
}

/** An image whose digest is signed as was asked. Pull it by that digest. */
export interface VerifiedImage {
  readonly image: string;
  readonly digest: string;
  /** For each requirement: `key sha256:<of its DER form>`, or an identity and its issuer. */
  readonly signers: readonly string[];
}

export const withDigest = (image: string, digest: string) =>
  image.includes('@') ? image : `${image}@${digest}`;

export function describeVerified({ image, digest, signers }: VerifiedImage): string {
  return `${withDigest(image, digest)} is signed by ${signers.join(' and ')}.`;
}
