// Under an image policy a catalog's pod names a digest, so that it runs what was verified.
import { kinds, type Pod } from '@olm-ts/api';
import { deleteEach } from '@olm-ts/controller-kit';
import { contentHash } from '@olm-ts/naming';
import { requirementsFor, type Requirement } from '@olm-ts/signatures/policy';
import { contentImageOf } from '../pulling/admission.ts';
import { readImageSettings } from '../pulling/image-policy.ts';
import { pinned, verifyForNode } from '../pulling/registry-access.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { POD_HASH_LABEL, POD_IMAGE_ANNOTATION } from './catalog-pod.ts';

/** `image` at the digest in the pod's spec, which its seal covers. */
export function pinnedImageOf(pod: Pod, image: string): string | undefined {
  const digest = /@(sha256:[a-f\d]{64})$/.exec(contentImageOf(pod) ?? '')?.[1];
  return digest && pinned(image, digest);
}

/** A pod of a pinned image, marked as serving `image`. Other requirements give it another hash. */
function signedPodOf(pod: Pod, image: string, requirements: readonly Requirement[]): Pod {
  const { labels, annotations } = pod.metadata;
  const hash = contentHash([labels?.[POD_HASH_LABEL], requirements]);
  const metadata = {
    ...pod.metadata,
    labels: { ...labels, [POD_HASH_LABEL]: hash },
    annotations: { ...annotations, [POD_IMAGE_ANNOTATION]: image },
  };
  return { ...pod, metadata };
}

interface PodChoice {
  readonly image: string;
  readonly podOf: (reference: string) => Pod;
  readonly serving: Pod | undefined;
  /** Whether it is time to look for a newer image. */
  readonly isDue: boolean | undefined;
}

/** The pod to run if a policy covers the image. One that serves keeps its digest until a poll. */
export async function signedPodFor(
  runtime: StoreRuntime,
  source: ContentSource,
  { image, podOf, serving, isDue }: PodChoice,
): Promise<Pod | undefined> {
  const requirements = requirementsFor((await readImageSettings(runtime)).policy, image);
  if (requirements.length === 0) return undefined;
  const podAt = (reference: string) => signedPodOf(podOf(reference), image, requirements);
  const hashOf = (pod: Pod | undefined) => pod?.metadata.labels?.[POD_HASH_LABEL];
  const running = serving && pinnedImageOf(serving, image);
  const kept = running && hashOf(podAt(running)) === hashOf(serving) ? podAt(running) : undefined;
  if (kept && !isDue) return kept;
  try {
    const verified = await verifyForNode(runtime, source, image);
    return verified && podAt(pinned(image, verified.digest));
  } catch (error) {
    if (serving && !kept) await deleteEach(runtime, kinds.Pod, [serving]);
    throw error;
  }
}
