import type { ClusterServiceVersion, Subscription, SubscriptionConfig } from '@olm-ts/api';
import {
  componentLabels,
  csvInstall,
  csvOwner,
  type CsvOptions,
  type Install,
  type Lineage,
} from '@olm-ts/installer';
import { isRetiring } from '@olm-ts/resolver';

/** The install of a CSV that is in a cluster. */
export interface CsvInstall extends Install, CsvOptions {
  readonly lineage: Lineage;
}

/** A CSV takes objects over from those that it replaces or that are retiring, and from no others. */
export function installOf(
  csv: ClusterServiceVersion,
  lineage: Lineage,
  options: CsvOptions = {},
): CsvInstall {
  const { ancestors, descendants, strangers } = lineage;
  return {
    ...options,
    ...csvInstall(csv, options),
    lineage,
    predecessors: ancestors.map((ancestor) => csvInstall(ancestor)),
    rivals: [...strangers, ...descendants].filter((other) => !isRetiring(other)).map(csvOwner),
  };
}

/** The `spec.config` for a CSV. */
export function configFor(
  csv: ClusterServiceVersion,
  subscriptions: readonly Subscription[],
): SubscriptionConfig | undefined {
  return subscriptionOf(csv, subscriptions)?.spec.config;
}

/** Whether a CSV has the label of a package's install in its namespace. */
export function isOfPackage({ metadata }: ClusterServiceVersion, name: string): boolean {
  const labels = Object.keys(componentLabels(name, metadata.namespace));
  return labels.some((key) => metadata.labels?.[key] !== undefined);
}

/** The Subscription that has a CSV, or is about to. */
export function subscriptionOf(
  csv: ClusterServiceVersion,
  subscriptions: readonly Subscription[],
): Subscription | undefined {
  const named = ({ status }: Subscription) =>
    [status?.installedCSV, status?.currentCSV].includes(csv.metadata.name);
  // The label covers the moments when a Subscription's status is behind, or was lost in a restore.
  return subscriptions.find(named) ?? subscriptions.find(({ spec }) => isOfPackage(csv, spec.name));
}
