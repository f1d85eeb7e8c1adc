import { kinds } from '@olm-ts/api';
import { watchChanges } from '@olm-ts/controller-kit';
import { relabelledTargets, targetLabelChanges } from '@olm-ts/tenancy';
import { namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';

/** Labels each namespace with the groups that target it. */
export const targetLabelController: Controller = {
  name: 'target-labels',
  concurrency: 2,
  setUp: ({ cache, client, scope, signal }) => ({
    for: namespaceCache,
    watches: [watchChanges(operatorGroupCache, relabelledTargets)],
    async reconcile(name) {
      const metadata = cache(namespaceCache).get({ name })?.metadata;
      if (!metadata || metadata.deletionTimestamp) return;
      const targeting = cache(operatorGroupCache)
        .byIndex('target', name)
        .filter((group) => scope.watchesNamespace(group.metadata.namespace));
      const changes = Object.entries(targetLabelChanges(metadata.labels ?? {}, targeting))
        // The labels of other installs are not a single install's to remove.
        .filter(([, value]) => value !== null || scope.collectsGarbage);
      if (changes.length === 0) return;
      const labels = Object.fromEntries(changes);
      await client.patch(kinds.Namespace, { name }, { metadata: { labels } }, { signal });
    },
  }),
};
