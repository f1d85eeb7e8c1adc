import {
  kinds,
  typeMeta,
  type CatalogSource,
  type Job,
  type Metadata,
  type Pod,
} from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { catalogPodOf } from './catalog-pod.ts';
import { unpackingOf } from './unpack-job.ts';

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

function nodePathPodOf(source: CatalogSource, image: string, use: ImageUse, namespace: Metadata) {
  // The image stands in for OLM's own too, which is not the one to be judged.
  const inputs = { source, image, namespace, helperImage: image };
  if (use === 'bundle') {
    const output = { name: 'bundle', namespace: namespace.name };
    return podOfJob(unpackingOf({ ...inputs, output, timeoutMs: 0 }).job);
  }
  const grpcPodConfig = {
    ...source.spec.grpcPodConfig,
    securityContextConfig: 'restricted',
  } as const;
  return catalogPodOf({
    ...inputs,
    source: { ...source, spec: { ...source.spec, grpcPodConfig } },
  });
}

/**
 * The pod that would pull an image on the node path, for a dry run. It meets every pod security
 * standard, and does without the account that only the node path creates.
 */
export function probePodOf(
  source: CatalogSource,
  image: string,
  use: ImageUse,
  namespace: string,
): Pod {
  const { metadata, spec, ...type } = nodePathPodOf(source, image, use, { name: namespace });
  const { labels, annotations } = metadata;
  // A refusal quotes the name, and one that never changes causes no new status.
  const name = boundedName(['olm', use, source.metadata.uid ?? '']);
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

/** The image in a probe, as admission returned it. Containers that admission added do not count. */
export function probedImageOf({ spec }: Pod): string | undefined {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  return containers.find(({ name }) =>
    ['pull', 'extract-content', 'registry-server'].includes(name),
  )?.image;
}
