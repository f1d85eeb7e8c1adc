import { parseDuration, type CatalogSource } from '@olm-ts/api';

const DEFAULT_INTERVAL_MS = 15 * 60_000;
const SHORTEST_INTERVAL_MS = 1000;

/** Where a CatalogSource's content is. */
export function catalogLocationOf({ spec }: CatalogSource) {
  const { sourceType, image, address, configMap } = spec;
  const invalid = (problem: string) => ({ type: 'invalid', problem }) as const;
  switch (sourceType) {
    case 'grpc':
      if (address) return { type: 'address', address, image } as const;
      if (image) return { type: 'image', image } as const;
      return invalid('image and address unset: at least one must be set for sourcetype: grpc');
    case 'configmap':
    case 'internal':
      if (configMap) return { type: 'configMap', name: configMap } as const;
      return invalid(`configmap name unset: must be set for sourcetype: ${sourceType}`);
    default:
      return invalid(
        `unknown sourcetype: ${sourceType}. Set spec.sourceType to grpc or configmap.`,
      );
  }
}

/** Whether a CatalogSource says where its pod is to run. */
export function setsScheduling({ spec }: CatalogSource): boolean {
  const { nodeSelector, tolerations, affinity, priorityClassName } = spec.grpcPodConfig ?? {};
  return [nodeSelector, tolerations, affinity, priorityClassName].some(
    (field) => Object.keys(field ?? {}).length > 0,
  );
}

interface Polling {
  /** Absent if there is nothing to look for. */
  readonly intervalMs?: number;
  readonly problem?: string;
}

/** In Go's words, which is what OLM v0 reports. */
function durationError(text: string): string {
  const unit = text.match(/(?<=\d)[^\d.]+/g)?.find((each) => !parseDuration(`1${each}`));
  const what = unit ? `unknown unit ${JSON.stringify(unit)} in` : 'invalid';
  return `time: ${what} duration ${JSON.stringify(text)}`;
}

/** How often to look for a newer image. */
export function pollingOf({ spec }: CatalogSource): Polling {
  const interval = spec.updateStrategy?.registryPoll?.interval;
  if (!interval || !spec.image) return {};
  const parsed = parseDuration(interval);
  const valid = parsed !== undefined && parsed > 0;
  const problem =
    'error parsing spec.updateStrategy.registryPoll.interval. Using the default value of 15m0s ' +
    `instead. Error: ${durationError(interval)}`;
  const intervalMs = valid ? Math.max(parsed, SHORTEST_INTERVAL_MS) : DEFAULT_INTERVAL_MS;
  // An image that is named by its digest cannot change.
  return { ...(!spec.image.includes('@') && { intervalMs }), ...(!valid && { problem }) };
}

const IMAGE_TEMPLATE_ANNOTATION = 'olm.catalogImageTemplate';

export interface ExpandedTemplate {
  readonly image: string;
  /** What is left in braces. While there is any, `spec.image` is not touched. */
  readonly unresolved: readonly string[];
}

/** The template from which `spec.image` is to be made, if there is one. */
export function imageTemplateOf({ metadata }: CatalogSource): string | undefined {
  return metadata.annotations?.[IMAGE_TEMPLATE_ANNOTATION] || undefined;
}

/** Fills in a template from the API server's `gitVersion`, such as `v1.34.3-gke.100`. */
export function expandImageTemplate(template: string, gitVersion: string): ExpandedTemplate {
  const [, major, minor, patch] = /(\d+)\.(\d+)\.(\d+)/.exec(gitVersion) ?? [];
  const values = new Map([
    ['{kube_major_version}', major],
    ['{kube_minor_version}', minor],
    ['{kube_patch_version}', patch],
  ]);
  const placeholder = /\{[^{}]*\}/g;
  const image = template.replace(placeholder, (name) => values.get(name) ?? name);
  return { image, unresolved: image.match(placeholder) ?? [] };
}
