// The OLMConfig's rules about images.
import { kinds } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { isForbidden, isNotFound, toError } from '@olm-ts/kube';
import { describeVerified, requirementsFor, type VerifiedImage } from '@olm-ts/signatures/policy';
import type { StoreRuntime } from '../source.ts';

export const olmConfigCache = defineCache(kinds.OLMConfig);

type ConfigAccess = Pick<StoreRuntime, 'peek' | 'signal' | 'limitsTenants'>;

/** What the image policy made of a catalog or a bundle. */
export interface SignatureVerdict {
  readonly reason: 'Signed' | 'Unsigned' | 'Rejected' | 'InvalidPolicy' | 'Unreadable';
  readonly message: string;
}

/** The policy refuses content. A node would get no further, so none is asked. */
export class ImageRefusedError extends Error {
  override readonly name = 'ImageRefusedError';
  readonly code = 'IMAGE_REFUSED';
  readonly retry = 'soon';
  readonly verdict: SignatureVerdict;

  constructor(reason: SignatureVerdict['reason'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.verdict = { reason, message };
  }
}

export function verdictOf(verified: VerifiedImage): SignatureVerdict {
  return { reason: 'Signed', message: describeVerified(verified) };
}

/** The settings as far as they are known. Nothing may be let in before `readImageSettings`. */
export function knownImageSettings({ peek }: ConfigAccess) {
  const { spec } = peek(olmConfigCache).get({ name: 'cluster' }) ?? {};
  return { policy: spec?.imagePolicy ?? [], mirrors: spec?.registryMirrors ?? [] };
}

/** Waits until the OLMConfig has been read, and throws if it cannot be. */
export async function readImageSettings(runtime: ConfigAccess) {
  try {
    await runtime.peek(olmConfigCache).start(runtime.signal);
  } catch (cause) {
    // A person who installs with their own rights, and no OLM, is bound by those alone.
    const hasNone = isNotFound(cause) || (isForbidden(cause) && !runtime.limitsTenants);
    const message = `The OLMConfig may hold an image policy, and cannot be read: ${toError(cause).message}`;
    if (!hasNone) throw new ImageRefusedError('InvalidPolicy', message, { cause });
  }
  return knownImageSettings(runtime);
}

/** Throws if the policy covers all content, since `what` comes from no image. */
export async function refuseImageless(runtime: ConfigAccess, what: string): Promise<void> {
  const { policy } = await readImageSettings(runtime);
  if (requirementsFor(policy, undefined).length === 0) return;
  throw new ImageRefusedError(
    'Unsigned',
    `${what} comes from no image and so has no signature, but the OLMConfig's imagePolicy has the ` +
      'scope "*". Publish it as a signed image, or narrow that scope.',
  );
}
