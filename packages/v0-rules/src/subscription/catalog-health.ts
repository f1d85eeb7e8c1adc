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

type CatalogHealth = NonNullable<SubscriptionStatus['catalogHealth']>;

export interface ObservedCatalog {
  readonly source: CatalogSource;
  /** Unknown while it loads, when the last verdict stands: a restart changes no status. */
  readonly healthy: boolean | undefined;
}

export function catalogHealthOf(
  { status }: Subscription,
  catalogs: readonly ObservedCatalog[],
  now: Date,
): CatalogHealth {
  const order = ({ source }: ObservedCatalog) => keyOf(source.metadata);
  return catalogs
    .toSorted((a, b) => compareText(order(a), order(b)))
    .map(({ source, healthy }) => {
      const before = status?.catalogHealth?.find(
        ({ catalogSourceRef }) => catalogSourceRef.uid === source.metadata.uid,
      );
      if (before && (healthy ?? before.healthy) === before.healthy) return before;
      return {
        catalogSourceRef: referenceTo(source),
        healthy: healthy ?? true,
        lastUpdated: timestamp(now),
      };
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
