import {
  compareText,
  FIELD_LIMITS,
  keyOf,
  referenceTo,
  timestamp,
  type CatalogSource,
  type Subscription,
  type SubscriptionCondition,
  type SubscriptionStatus,
} from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';

type CatalogHealth = NonNullable<SubscriptionStatus['catalogHealth']>;

export interface ObservedCatalog {
  readonly source: CatalogSource;
  /** The last content that could be read. */
  readonly catalog?: Pick<Catalog, 'entries' | 'packages' | 'problems'>;
  /** Why it cannot be read now. */
  readonly problem?: string;
}

export const isLoading = ({ catalog, problem }: ObservedCatalog): boolean => !catalog && !problem;

/** The catalog of this name, among those that a namespace sees. */
export function findCatalog(catalogs: readonly ObservedCatalog[], namespace: string, name: string) {
  return catalogs.find(
    ({ source: { metadata } }) => metadata.name === name && metadata.namespace === namespace,
  );
}

export function catalogHealthOf(
  { status }: Subscription,
  catalogs: readonly ObservedCatalog[],
  now: Date,
): CatalogHealth {
  const order = ({ source }: ObservedCatalog) => keyOf(source.metadata);
  return catalogs
    .toSorted((a, b) => compareText(order(a), order(b)))
    .map((state) => {
      const { source } = state;
      const healthy = !state.problem;
      const before = status?.catalogHealth?.find(
        ({ catalogSourceRef }) => catalogSourceRef.uid === source.metadata.uid,
      );
      // While a catalog loads, its last health stands: a restart changes no status.
      if (before && (isLoading(state) || before.healthy === healthy)) return before;
      return { catalogSourceRef: referenceTo(source), healthy, lastUpdated: timestamp(now) };
    });
}

export function catalogCondition(
  { spec }: Subscription,
  health: CatalogHealth,
): SubscriptionCondition {
  const type = 'CatalogSourcesUnhealthy';
  const unhealthy = (message: string, reason = 'UnhealthyCatalogSourceFound') => ({
    type,
    status: 'True',
    reason,
    message,
  });
  const nameOf = ({ catalogSourceRef: { namespace, name } }: CatalogHealth[number]) =>
    `${namespace}/${name}`;
  const wanted = `${spec.sourceNamespace}/${spec.source}`.slice(0, 2 * FIELD_LIMITS.name);
  const failing = health.filter(({ healthy }) => !healthy).map(nameOf);

  if (health.length === 0) {
    return unhealthy(
      'dependency resolution requires at least one catalogsource',
      'NoCatalogSourcesFound',
    );
  }
  if (!health.map(nameOf).includes(wanted))
    return unhealthy(`targeted catalogsource ${wanted} missing`);
  if (failing.includes(wanted)) return unhealthy(`targeted catalogsource ${wanted} unhealthy`);
  if (failing.length > 0) return unhealthy(`catalogsource ${failing.join(', ')} unhealthy`);
  return {
    type,
    status: 'False',
    reason: 'AllCatalogSourcesHealthy',
    message: 'all available catalogsources are healthy',
  };
}
