import { kinds, type OperatorGroup } from '@olm-ts/api';
import { targetLabelChanges } from '@olm-ts/tenancy';
import { namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { servesGroupsIn } from './tenancy-view.ts';

/** Labels each namespace with the groups that target it. */
export const targetLabelController: Controller = {
  name: 'target-labels',
  concurrency: 2,
  setUp(context, enqueue) {
    const { client, settings, signal } = context;
    const groups = context.cache(operatorGroupCache);
    const namespaces = context.cache(namespaceCache);

    namespaces.onChange((current) => current && enqueue(current.metadata.name));
    groups.onChange((current, previous) => {
      const [are, were] = [targetsIn(current), targetsIn(previous)];
      const replaced = current?.metadata.uid !== previous?.metadata.uid;
      for (const name of [...are, ...were]) {
        if (replaced || are.has(name) !== were.has(name)) enqueue(name);
      }
    });

    return async (name) => {
      const metadata = namespaces.get({ name })?.metadata;
      if (!metadata || metadata.deletionTimestamp) return;
      const targeting = groups
        .byIndex('target', name)
        .filter((group) => servesGroupsIn(context, group.metadata.namespace));
      const changes = Object.entries(targetLabelChanges(metadata.labels ?? {}, targeting))
        // The labels of other installs are not a single install's to remove.
        .filter(([, value]) => value !== null || !settings.only);
      if (changes.length === 0) return;
      const labels = Object.fromEntries(changes);
      await client.patch(kinds.Namespace, { name }, { metadata: { labels } }, { signal });
    };
  },
};

function targetsIn(group: OperatorGroup | undefined): Set<string> {
  return new Set(group?.status?.namespaces?.filter(Boolean));
}
