import type { CatalogEntry } from '@olm-ts/api';
import { upgradePath, type InstalledOperator, type SubscriptionRequest } from '@olm-ts/resolver';
import { unresolvable } from '../errors.ts';
import { catalogsOf } from './chooser.ts';

/** What one namespace of a cluster runs. */
export interface Installation {
  readonly namespace: string;
  readonly subscriptions: readonly SubscriptionRequest[];
  readonly installed: readonly InstalledOperator[];
}

/** Where a namespace's upgrades lead, as far as the packages that `matters` for are concerned. */
export async function followUpgrades(
  entries: readonly CatalogEntry[],
  { namespace, subscriptions, installed }: Installation,
  matters: (packageName: string) => boolean,
  signal: AbortSignal | undefined,
) {
  const offered = new Set(entries.map((entry) => entry.package));
  const own = subscriptions
    .filter((subscription) => offered.has(subscription.package))
    .map((each) => ({ ...each, name: each.name ?? each.package, hold: false }))
    .map(({ source, sourceNamespace, ...subscription }) => subscription);
  const request = { namespace, catalogs: catalogsOf(entries), subscriptions: own, installed };
  const { steps, end } = await upgradePath(request, { signal });

  const relevant = new Set(own.filter((each) => matters(each.package)).map(({ name }) => name));
  const groups = end.groups.filter((group) => group.subscriptions.some((n) => relevant.has(n)));
  for (const group of groups) {
    if (!group.ok) throw unresolvable(`What runs in ${namespace} cannot upgrade: ${group.message}`);
  }
  const tied = new Set(groups.flatMap((group) => group.subscriptions));
  const running = own.filter(({ name }) => tied.has(name));
  const names = new Set(running.flatMap(({ installedCSV }) => installedCSV ?? []));
  const path = [];
  for (const step of steps) {
    const isTied = (selection: (typeof step)[number]) =>
      names.has(selection.name) ||
      selection.subscriptions.some((name) => tied.has(name)) ||
      selection.requiredBy.some(({ name }) => names.has(name));
    // One pass for each link in a chain of dependencies.
    for (let size = -1; size < names.size;) {
      size = names.size;
      for (const { name } of step.filter(isTied)) names.add(name);
    }
    path.push(...step.filter(isTied).map(({ entry }) => entry));
  }
  const outcomes = groups.flatMap((group) => (group.ok ? group.outcomes : []));
  return { running, path, outcomes };
}

/** The entry of the version that a Subscription runs, if the catalog still has it. */
export function runningEntry(entries: readonly CatalogEntry[], subscription: SubscriptionRequest) {
  const { installedCSV, channel } = subscription;
  const listed = entries.filter(({ name }) => name === installedCSV);
  const inChannel = listed.find((entry) => entry.channel === (channel || entry.defaultChannel));
  return inChannel ?? listed[0];
}
