import { newestVersionFirst, type CatalogSource, type ClusterServiceVersion } from '@olm-ts/api';
import type { CatalogChannel } from '@olm-ts/catalog';
import { csvDescriptionSchema, type CsvDescription, type PackageChannel } from './schema.ts';

const DEFAULT_PLATFORM = {
  'operatorframework.io/os': 'linux',
  'operatorframework.io/arch': 'amd64',
};

/** What a package takes from the head of its default channel. */
export interface DefaultHead {
  readonly provider: NonNullable<CsvDescription['provider']>;
  readonly labels: Readonly<Record<string, string>>;
}

/** Without `head`, the channel is still listed, since it can still be subscribed to. */
export function describeChannel(
  channel: CatalogChannel,
  head: ClusterServiceVersion | undefined,
): PackageChannel {
  const version = channel.entries.find(({ name }) => name === channel.head)?.version;
  return {
    name: channel.name,
    currentCSV: channel.head,
    currentCSVDesc: { ...describeCsv(head), version },
    deprecation: deprecationOf(channel.deprecation),
    entries: channel.entries
      .filter(({ properties }) => !properties.some(({ type }) => type === 'olm.deprecated'))
      .sort((a, b) => newestVersionFirst(a.version, b.version))
      .map(({ name, version, deprecations }) => ({
        name,
        version,
        deprecation: deprecationOf(deprecations?.bundle),
      })),
  };
}

export function labelsOf({ metadata }: CatalogSource, head: DefaultHead): Record<string, string> {
  const labels: Record<string, string> = {
    ...metadata.labels,
    provider: head.provider.name ?? '',
    'provider-url': head.provider.url ?? '',
    ...head.labels,
    // Last, so that a bundle cannot claim to come from another catalog.
    catalog: metadata.name,
    'catalog-namespace': metadata.namespace,
  };
  for (const [prefix, fallback] of Object.entries(DEFAULT_PLATFORM)) {
    const declared = Object.keys(labels).some((key) => key.startsWith(prefix));
    if (!declared) labels[`${prefix}.${fallback}`] = 'supported';
  }
  return labels;
}

export function deprecationOf(message: string | undefined) {
  return message ? { message } : undefined;
}

function describeCsv(csv: ClusterServiceVersion | undefined): CsvDescription {
  const spec: Partial<ClusterServiceVersion['spec']> = csv?.spec ?? {};
  const description = csvDescriptionSchema.parse({
    ...spec,
    annotations: csv?.metadata?.annotations,
    nativeApis: spec.nativeAPIs,
    relatedImages: imagesOf(spec),
  });
  // Consoles read inside these three without checking that they exist.
  const { provider = {}, customresourcedefinitions = {}, apiservicedefinitions = {} } = description;
  return { ...description, provider, customresourcedefinitions, apiservicedefinitions };
}

function imagesOf({ install, relatedImages }: Partial<ClusterServiceVersion['spec']>) {
  const containers = [install?.spec?.deployments].flat().flatMap((deployment) => {
    const pod = deployment?.spec?.template?.spec;
    return [pod?.containers, pod?.initContainers].flat();
  });
  const images = [containers, relatedImages].flat().flatMap((holder) => holder?.image || []);
  return images.length > 0 ? [...new Set(images)] : undefined;
}
