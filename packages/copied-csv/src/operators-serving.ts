import {
  ANNOTATIONS,
  keyOf,
  kinds,
  LABELS,
  typeMeta,
  type ClusterServiceVersion,
  type OLMConfig,
} from '@olm-ts/api';
import { SCOPE_ANNOTATION } from './copy-of.ts';
import { copySettingsOf } from './settings.ts';

/**
 * Whether the operator behind a CSV or a copy serves every namespace. OLM v0's copies do not say;
 * like the console, this takes them for global.
 */
export function servesAllNamespaces({ metadata }: ClusterServiceVersion): boolean {
  const { labels = {}, annotations = {} } = metadata;
  if (labels[LABELS.copiedFrom] !== undefined) return !(SCOPE_ANNOTATION in annotations);
  return annotations[ANNOTATIONS.targetNamespaces] === '';
}

/**
 * One CSV for each operator that is installed in a namespace or serves it, from what a tenant may
 * read: `local` are the CSVs there, and `shared` those in the protected namespaces.
 */
export function operatorsServing(
  namespace: string,
  csvs: Readonly<Record<'local' | 'shared', readonly ClusterServiceVersion[]>>,
): ClusterServiceVersion[] {
  const byOriginal = new Map<string, ClusterServiceVersion>();
  const local = csvs.local.filter(({ metadata }) => metadata.namespace === namespace);
  for (const csv of [...local, ...csvs.shared.filter(servesAllNamespaces)]) {
    const { name, labels, namespace: own } = csv.metadata;
    const key = keyOf({ name, namespace: labels?.[LABELS.copiedFrom] ?? own });
    if (!byOriginal.has(key)) byOriginal.set(key, csv);
  }
  return [...byOriginal.values()].sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
}

/** The OLMConfig's `status.globalOperators`, for the tenants that a selector leaves without copies. */
export function globalOperatorsOf(
  config: OLMConfig,
  originals: readonly ClusterServiceVersion[],
): NonNullable<OLMConfig['status']>['globalOperators'] {
  if (!copySettingsOf(config).selector) return undefined;
  return originals
    .filter(servesAllNamespaces)
    .map(({ metadata: { name, namespace }, spec: { version }, status }) => ({
      name,
      namespace,
      version,
      phase: status?.phase,
    }))
    .sort((a, b) => keyOf(a).localeCompare(keyOf(b)));
}

/** What `status.globalOperators` tells of each CSV, for the `shared` of `operatorsServing`. */
export function announcedOperators(config: OLMConfig | undefined): ClusterServiceVersion[] {
  return (config?.status?.globalOperators ?? []).map(({ name, namespace, version, phase }) => ({
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { name, namespace, annotations: { [ANNOTATIONS.targetNamespaces]: '' } },
    spec: { displayName: name, version, install: { strategy: 'deployment' } },
    status: { phase },
  }));
}
