import { isCopiedCsv, kinds, type CatalogEntry } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { findInstalled, namespaceRequests, readObjectFiles } from '@olm-ts/run-bundle/preview';
import type { PackageRequest } from './chooser.ts';
import type { Installation } from './upgrades.ts';

/** Where to learn what runs: a cluster, an export of one, a bundle's name or `package@version`. */
export type InstalledSource = KubeClient | string;

async function readCluster(client: KubeClient, signal: AbortSignal | undefined) {
  const [Subscription, csvs, OperatorGroup] = await Promise.all([
    client.list(kinds.Subscription, { signal }),
    client.list(kinds.ClusterServiceVersion, { signal, labelSelector: '!olm.copiedFrom' }),
    client.list(kinds.OperatorGroup, { signal }),
  ]);
  return {
    Subscription,
    ClusterServiceVersion: csvs.filter((c) => !isCopiedCsv(c)),
    OperatorGroup,
  };
}

/** What runs of a catalog's packages, by namespace. Each source is taken as a cluster of its own. */
export async function readInstallations(
  sources: readonly InstalledSource[],
  entries: readonly CatalogEntry[],
  packages: readonly PackageRequest[],
  signal?: AbortSignal,
): Promise<Installation[]> {
  const offered = new Set(entries.map((entry) => entry.package));
  const nothing = { namespace: undefined, subscriptions: [], installed: [] };
  const installations: Installation[] = [];
  for (const source of sources) {
    if (
      typeof source === 'string' &&
      (await sourceKindOf(source)) !== 'path' &&
      !/\.(ya?ml|json)$/.test(source)
    ) {
      const operator = findInstalled(source, entries);
      const name = operator.package ?? '';
      const { channel } =
        packages.find((each) => each.package === name && each.channel !== '*') ?? {};
      const subscriptions = [{ package: name, channel, installedCSV: operator.name }];
      installations.push({ namespace: 'the cluster', subscriptions, installed: [operator] });
      continue;
    }
    const objects = await (typeof source === 'string'
      ? readObjectFiles([source], 'default', signal)
      : readCluster(source, signal));
    const Subscription = objects.Subscription.filter(({ spec }) => offered.has(spec.name));
    installations.push(
      ...(await namespaceRequests({ ...objects, Subscription }, nothing, entries)),
    );
  }
  return installations;
}
