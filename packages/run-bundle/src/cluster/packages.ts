import type { ClusterServiceVersion } from '@olm-ts/api';
import { fromLiveObjects, packageOf, type InstalledOperator } from '@olm-ts/resolver';
import type { Snapshot } from './snapshot.ts';

/** The operators that these CSVs are, as the resolver sees them. */
export function asInstalled(csvs: readonly ClusterServiceVersion[]): InstalledOperator[] {
  return fromLiveObjects({ subscriptions: [], csvs }).installed;
}

/** A package's CSVs in one namespace, with or without a Subscription. An upgrade has two. */
export function csvsOfPackage(
  { subscriptions, csvs }: Snapshot,
  name: string,
): ClusterServiceVersion[] {
  const subscribed = subscriptions
    .filter(({ spec }) => spec.name === name)
    .flatMap(({ status }) => [status?.currentCSV, status?.installedCSV]);
  return csvs.filter((csv) => subscribed.includes(csv.metadata.name) || packageOf(csv) === name);
}
