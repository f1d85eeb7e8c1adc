import { setImmediate } from 'node:timers/promises';
import {
  findImage,
  listSignatureArtifacts,
  OciError,
  quoted,
  type FoundImage,
  type PullOptions,
} from '@olm-ts/oci';
import { SignatureError } from './errors.ts';
import { holdsSignature, parseSignature, type Signature } from './formats.ts';
import { withDigest, type Requirement, type VerifiedImage } from './policy.ts';
import { isSignedAs } from './signed-identity.ts';
import { signerChecksOf, type SignerCheck } from './signers.ts';

/** Whoever may push can attach any number, of any size. */
const MAX_SIGNATURES = 100;
const MAX_SIGNATURE_BYTES = 256 * 1024;
const MAX_LISTED_REASONS = 3;

const reasonOf = (error: unknown) => (error as Error).message.slice(0, 700).replace(/\p{C}/gu, '?');

function checksFor(subject: string, requirement: Requirement): SignerCheck[] {
  try {
    return signerChecksOf(requirement);
  } catch (cause) {
    const problem =
      cause instanceof SyntaxError ? 'its JSON or pattern is malformed' : reasonOf(cause);
    const message = `${subject} cannot be read: ${problem}. Correct it.`;
    throw new SignatureError('INVALID_IMAGE_POLICY', message, { cause });
  }
}

/** Throws unless a requirement can be read. `subject` starts the message. */
export function assertRequirement(subject: string, requirement: Requirement): void {
  checksFor(subject, requirement);
}

/** Each signature of an image, newest first, or why it cannot be read. */
async function* signaturesOf({ location, digest, options }: FoundImage) {
  const artifacts = await listSignatureArtifacts(location, digest, options);
  const layers = artifacts.flatMap((artifact) =>
    artifact.layers
      .filter((layer) => holdsSignature(artifact, layer))
      .map((layer) => ({ artifact, layer })),
  );
  for (const { artifact, layer } of layers.reverse().slice(0, MAX_SIGNATURES)) {
    try {
      if (layer.size > MAX_SIGNATURE_BYTES) throw new Error('it is over 256 KiB');
      yield parseSignature(await artifact.readLayer(layer), layer);
    } catch (error) {
      options.signal?.throwIfAborted();
      const isDamage = (code: string) => code === 'DIGEST_MISMATCH' || code === 'IMAGE_NOT_FOUND';
      if (error instanceof OciError && !isDamage(error.code)) throw error;
      yield error instanceof OciError || error instanceof SyntaxError || error instanceof TypeError
        ? 'it is damaged'
        : reasonOf(error);
    }
  }
}

/** The signer, if the signature is theirs and is of this image. Throws with the reason if not. */
function signerOf(
  signature: Signature,
  check: SignerCheck,
  { signedIdentity }: Requirement,
  { image, digest }: FoundImage,
): string {
  const signer = check(signature);
  const { digests, reference } = signature;
  if (!digests.includes(digest))
    throw new Error(`it is for another image, ${quoted(digests.join(', '))}`);
  if (signedIdentity && !isSignedAs(signedIdentity, image, reference)) {
    const name = reference === undefined ? 'no repository' : quoted(reference);
    throw new Error(`it names ${name}, which does not meet ${signedIdentity.type}`);
  }
  return signer;
}

function refusal({ image, digest, location }: FoundImage, reasons: ReadonlySet<string>) {
  const subject = withDigest(image, digest);
  if (reasons.size === 0) {
    const [repository] = location.replace(/@.*/, '').split(/:[^:/]*$/);
    return new SignatureError(
      'IMAGE_UNSIGNED',
      `Image ${subject} is not signed: ${repository} holds no signature of it. ` +
        'Sign it with cosign, or copy its signatures along with it.',
    );
  }
  return new SignatureError(
    'SIGNATURE_REJECTED',
    `Image ${subject} has no signature that the policy accepts: ` +
      `${[...reasons].sort().slice(0, MAX_LISTED_REASONS).join('; ')}. ` +
      'Have a trusted signer sign it, or trust its signer.',
  );
}

/** Checks the signatures that lie beside an image. Throws unless they meet every requirement. */
export async function verifyFoundImage(
  found: FoundImage,
  requirements: readonly Requirement[],
): Promise<VerifiedImage> {
  const { image, digest } = found;
  // No requirement at all is a mistake, and is refused like one that names no signer.
  const demands = (requirements.length > 0 ? requirements : [{}]).map((requirement) => ({
    requirement,
    checks: checksFor(`Image ${image} is refused, since its policy`, requirement),
    reasons: new Set<string>(),
    signer: '',
  }));
  const unmet = () => demands.filter(({ signer }) => !signer);
  for await (const signature of signaturesOf(found)) {
    for (const demand of unmet()) {
      for (const check of demand.checks) {
        try {
          if (typeof signature === 'string') throw new Error(signature);
          demand.signer ||= signerOf(signature, check, demand.requirement, found);
        } catch (error) {
          demand.reasons.add(reasonOf(error));
        }
      }
    }
    if (unmet().length === 0) break;
    await setImmediate();
  }
  const [failed] = unmet();
  if (failed) throw refusal(found, failed.reasons);
  return { image, digest, signers: [...new Set(demands.map(({ signer }) => signer))] };
}

/** Finds an image, at a mirror if `options` has one, and verifies the digest that it has now. */
export async function verifyImage(
  image: string,
  requirements: readonly Requirement[],
  options: PullOptions = {},
): Promise<VerifiedImage> {
  return verifyFoundImage(await findImage(image, options), requirements);
}
