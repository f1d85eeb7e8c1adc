import type { CatalogSource } from '@olm-ts/api';
import type { CsvDescription } from './schema.ts';

const DEFAULT_PLATFORM = {
  'operatorframework.io/os': 'linux',
  'operatorframework.io/arch': 'amd64',
};

/** What a package takes from the head of its default channel. */
export interface DefaultHead {
  readonly provider: NonNullable<CsvDescription['provider']>;
  readonly labels: Readonly<Record<string, string>>;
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
