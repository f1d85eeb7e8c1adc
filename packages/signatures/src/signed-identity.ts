import { formatReference, isReference, parseReference, scopesOf } from '@olm-ts/oci';
import type { SignedIdentity } from './policy.ts';

function repositoryOf(image: string): string {
  const { registry, repository } = parseReference(image);
  return `${registry}/${repository}`;
}

function remapped(image: string, prefix: string, signedPrefix: string): string {
  const reference = parseReference(image);
  const applies = scopesOf(reference).includes(prefix);
  return applies ? signedPrefix + formatReference(reference).slice(prefix.length) : image;
}

/** Whether the name in a signature is one that `rule` accepts for the image that was asked for. */
export function isSignedAs(rule: SignedIdentity, image: string, signed: string | undefined) {
  if (signed === undefined || !isReference(signed)) return false;
  const isIn = (name: string) => repositoryOf(signed) === repositoryOf(name);
  if (rule.type === 'exactRepository') return isIn(rule.repository);
  if (rule.type === 'matchRepository') return isIn(image);

  const wanted =
    rule.type === 'remapIdentity' ? remapped(image, rule.prefix, rule.signedPrefix) : image;
  const { tag, digest } = parseReference(wanted);
  // A signature that names only a repository does not stand for its `latest`.
  return isIn(wanted) && (digest !== undefined || signed.endsWith(`:${tag}`));
}
