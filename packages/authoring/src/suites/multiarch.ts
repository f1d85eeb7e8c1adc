import { json } from 'node:stream/consumers';
import { deploymentsOf, recordOf, textOf, type PodSpec } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import type { PullOptions } from '@olm-ts/oci';
import { openTree } from '@olm-ts/oci/copy';
import { error, warning, type Verdict } from './suite.ts';

type Platform = Readonly<Record<'os' | 'arch', string>>;

/** What OLM assumes of a CSV with no such label. */
const ASSUMED: Platform = { os: 'linux', arch: 'amd64' };
const AXES = ['os', 'arch'] as const;

async function platformsOf(image: string, options: PullOptions): Promise<Platform[]> {
  const { document, blobs } = (await openTree(image, options)).tree;
  const config = blobs[0] && (await json(blobs[0].read(0) as AsyncIterable<Uint8Array>));
  return (document.manifests?.map(({ platform }) => platform) ?? [config])
    .map(recordOf)
    .map(({ os, architecture }) => ({ os: textOf(os), arch: textOf(architecture) }))
    .filter(({ os }) => os && os !== 'unknown');
}

/** The values of a node label that a pod may be scheduled on, if it says. */
function allowedBy({ nodeSelector, affinity }: PodSpec, key: string): string[] | undefined {
  if (nodeSelector?.[key]) return [nodeSelector[key]];
  const terms =
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const values = terms
    .flatMap(({ matchExpressions }) => matchExpressions ?? [])
    .flatMap((each) => (each.key === key && each.operator === 'In' ? (each.values ?? []) : []));
  return values.length > 0 ? values : undefined;
}

/** Compares the platforms that the images have with the CSV's labels, each other, and node affinity. */
export async function* checkPlatforms(
  { csv }: Bundle,
  options: PullOptions,
): AsyncGenerator<Verdict> {
  const pods = deploymentsOf(csv).flatMap(({ name, spec }) =>
    spec.template.spec ? { name, pod: spec.template.spec } : [],
  );
  const containers = pods.flatMap(({ pod }) => pod.containers);
  const named = containers.filter(({ name }) => name === 'manager');
  const managers =
    named.length > 0 ? named : containers.filter(({ name }) => name !== 'kube-rbac-proxy');
  const imagesOf = (list: readonly { image?: string }[]) =>
    new Set(list.flatMap(({ image }) => image ?? []));

  const platforms = new Map<string, Platform[]>();
  for (const image of imagesOf([...containers, ...(csv.spec.relatedImages ?? [])])) {
    try {
      platforms.set(image, await platformsOf(image, options));
    } catch (cause) {
      options.signal?.throwIfAborted();
      yield warning(`The platforms of ${image} are not checked: ${(cause as Error).message}`);
    }
  }

  for (const axis of AXES) {
    const prefix = `operatorframework.io/${axis}.`;
    const labelled = Object.entries(csv.metadata.labels ?? {})
      .filter(([key, value]) => key.startsWith(prefix) && value === 'supported')
      .map(([key]) => key.slice(prefix.length));
    const claimed = labelled.length > 0 ? labelled : [ASSUMED[axis]];
    const valuesOf = (image = '') => platforms.get(image)?.map((platform) => platform[axis]);
    const lacking = (image: string | undefined, wanted: Iterable<string>) =>
      [...wanted].filter((value) => valuesOf(image)?.includes(value) === false).join(', ');
    const offered = new Set([...imagesOf(managers)].flatMap((image) => valuesOf(image) ?? []));

    for (const value of offered) {
      if (!claimed.includes(value))
        yield warning(`The operator runs on ${value}. Label the CSV ${prefix}${value}: supported.`);
    }
    for (const image of platforms.keys()) {
      const isManager = imagesOf(managers).has(image);
      const missing = lacking(image, isManager ? claimed : new Set([...claimed, ...offered]));
      if (missing)
        yield (isManager ? error : warning)(
          `${image} has no build for ${missing}. Add one, or correct the labels ${prefix}*.`,
        );
    }
    for (const { name, pod } of pods) {
      const key = `kubernetes.io/${axis}`;
      const allowed = allowedBy(pod, key);
      if (!allowed)
        yield warning(
          `Deployment ${name} may land on a node that its images lack. Give it a node affinity for ${key}.`,
        );
      for (const { image } of pod.containers) {
        const missing = lacking(image, allowed ?? []);
        if (missing)
          yield warning(
            `Deployment ${name} may run on ${missing}, which ${image} lacks. Narrow its node affinity.`,
          );
      }
    }
  }
}
