import type { CatalogSource, Pod } from '@olm-ts/api';
import { probedImageOf, probePodOf, type ImageUse } from '@olm-ts/content-store';
import { isForbidden, toError } from '@olm-ts/kube';
import type { Runtime } from '../runtime/context.ts';

/** Quotas are checked last, so whatever they refuse has passed every other rule. */
const QUOTA_REFUSAL = /pods "[^"]*" is forbidden: (exceeded|failed|status unknown for) quota/;

const isQuotaRefusal = (error: unknown) => isForbidden(error) && QUOTA_REFUSAL.test(String(error));

/** A pod as admission would let it in. Nothing is created. */
export function admittedPod({ client, signal }: Runtime, pod: Pod): Promise<Pod> {
  return client.create(pod, { dryRun: true, signal });
}

/** The reference that a pod would get for this image. Throws unless the cluster would admit one. */
export async function admittedImage(
  runtime: Runtime,
  source: CatalogSource,
  image: string,
  use: ImageUse,
): Promise<string> {
  const { namespace } = source.metadata;
  const askIn = async (name: string) =>
    probedImageOf(await admittedPod(runtime, probePodOf(source, image, use, name)));
  try {
    const admitted = await askIn(namespace).catch(async (error: unknown) => {
      if (!isQuotaRefusal(error)) throw error;
      // A refusal shows no pod, so OLM's own namespace tells how the cluster rewrites images.
      return askIn(runtime.settings.namespace).catch((again: unknown) => {
        if (!isQuotaRefusal(again)) throw again;
        return image;
      });
    });
    if (admitted) return admitted;
    throw new Error('admission removed its container');
  } catch (cause) {
    throw new Error(
      `The cluster does not admit a pod with ${image} in namespace ${namespace}, so OLM does not ` +
        `pull it: ${toError(cause).message.replace(/\.$/, '')}. Use an image that it admits, or change that rule.`,
      { cause },
    );
  }
}
