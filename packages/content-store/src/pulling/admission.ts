import { kinds, typeMeta, type Job, type Pod } from '@olm-ts/api';
import { isForbidden, toError } from '@olm-ts/kube';
import { boundedName } from '@olm-ts/naming';
import { catalogPodOf } from '../pods/catalog-pod.ts';
import { unpackingOf } from '../pods/unpack-job.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';

export type ImageUse = 'catalog' | 'bundle';

/** The pod that a Job would create. */
export function podOfJob({ metadata: { name, namespace }, spec }: Job): Pod {
  const template = spec?.template;
  return {
    ...typeMeta(kinds.Pod),
    metadata: { ...template?.metadata, name: `${name}-probe`, namespace },
    spec: template?.spec,
  };
}

/**
 * The pod that would pull an image on the node path, for a dry run. It meets every pod security
 * standard, and does without the account that only the node path creates.
 */
function probePodOf(source: ContentSource, image: string, use: ImageUse, namespace: string): Pod {
  // The image stands in for OLM's own too, which is not the one to be judged.
  const inputs = { source, image, namespace: { name: namespace }, helperImage: image };
  const output = { name: 'bundle', namespace };
  const pod = { ...source.pod, securityContextConfig: 'restricted' } as const;
  const { metadata, spec, ...type } =
    use === 'bundle'
      ? podOfJob(unpackingOf({ ...inputs, output, timeoutMs: 0 }).job)
      : catalogPodOf({ ...inputs, source: { ...source, pod } });
  const { labels, annotations } = metadata;
  // A refusal quotes the name, and one that never changes causes no new status.
  const name = boundedName(['olm', use, source.owner.metadata.uid ?? '']);
  return {
    ...type,
    metadata: { name, namespace, labels, annotations },
    spec: spec && {
      ...spec,
      serviceAccountName: undefined,
      // OpenShift refuses users that it did not assign, and a pod that never runs needs none.
      securityContext: { ...spec.securityContext, runAsUser: undefined },
    },
  };
}

/** The catalog or bundle image of a pod. Containers that admission added do not count. */
export function contentImageOf({ spec }: Pod): string | undefined {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  return containers.find(({ name }) =>
    ['pull', 'extract-content', 'registry-server'].includes(name),
  )?.image;
}

/** Quotas are checked last, so whatever they refuse has passed every other rule. */
const QUOTA_REFUSAL = /pods "[^"]*" is forbidden: (exceeded|failed|status unknown for) quota/;

const isQuotaRefusal = (error: unknown) => isForbidden(error) && QUOTA_REFUSAL.test(String(error));

/** A pod as admission would let it in. Nothing is created. */
export function admittedPod({ client, signal }: StoreRuntime, pod: Pod): Promise<Pod> {
  return client.create(pod, { dryRun: true, signal });
}

/** The reference that a pod would get for this image. Throws unless the cluster would admit one. */
export async function admittedImage(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  use: ImageUse,
): Promise<string> {
  const { namespace } = source;
  const askIn = async (name: string) =>
    contentImageOf(await admittedPod(runtime, probePodOf(source, image, use, name)));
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
