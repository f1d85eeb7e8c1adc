import { keyOf, kinds, labelledOwner, type KubeObject } from '@olm-ts/api';
import { isForbidden } from '@olm-ts/kube';
import { extendedFrom } from '@olm-ts/tenancy';
import { copyCache, originalKeyOf } from '../copies/copy-cache.ts';
import { roleBindingCache, roleCache } from '../runtime/caches.ts';
import { defineFanOut } from './define-fan-out.ts';
import { describeRbac, type RbacSpread } from './describe-rbac.ts';
import { extendRbac } from './extend-rbac.ts';
import type { Visit } from './fan-out.ts';
import { createHeldCheck } from './held-permissions.ts';
import { CLUSTER, clusterScope, namespacedScope } from './rbac-scope.ts';

/**
 * Extends each operator's namespaced permissions to its targets, or to the cluster if it is global,
 * and revokes them wherever it no longer serves.
 */
export const extendedRbac = defineFanOut<RbacSpread>({
  name: 'extended-rbac',
  concurrency: 4,
  setUp(context, fanOut) {
    const [cluster, namespaces] = [clusterScope(context), namespacedScope(context)];
    const isHeld = createHeldCheck(context, (key, target) => fanOut.revisit(key, target));
    const reported = new WeakSet<RbacSpread>();

    function onRbacChange(...versions: (KubeObject | undefined)[]) {
      for (const object of versions) {
        if (!object) continue;
        const { namespace = CLUSTER } = object.metadata;
        const source = extendedFrom(object);
        const owner = labelledOwner(object.metadata, kinds.ClusterServiceVersion.kind);
        if (source) fanOut.revisit(keyOf(source), namespace);
        else if (owner && namespace === CLUSTER) fanOut.revisit(keyOf(owner), CLUSTER);
        else if (owner) fanOut.recheck(keyOf(owner));
      }
    }
    const extended = [cluster, namespaces].flatMap(({ roles, bindings }) => [roles, bindings]);
    const atHome = [context.cache(roleCache), context.cache(roleBindingCache)];
    for (const cache of new Set([...extended, ...atHome])) cache.onChange(onRbacChange);

    // RBAC does not wait for the copy, which comes after the install. It is handed over then.
    if (!context.settings.only) {
      context.cache(copyCache).onChange((copy, previous) => {
        if (!copy || copy.metadata.uid === previous?.metadata.uid) return;
        const { namespace = '' } = copy.metadata;
        if (fanOut.reaches(originalKeyOf(copy), namespace)) {
          fanOut.revisit(originalKeyOf(copy), namespace);
        }
      });
    }

    function reportOnce({ spread, target }: Visit<RbacSpread>, error: Error) {
      if (!spread || reported.has(spread)) return;
      reported.add(spread);
      const account = spread.group?.spec?.serviceAccountName;
      const remedy = account ? `Let ServiceAccount ${account} grant them there.` : '';
      context.recordEvent(spread.csv, {
        type: 'Warning',
        reason: 'PermissionsNotExtended',
        message: `Cannot extend the operator's permissions to ${target || 'all namespaces'}. ${remedy} ${error.message}`,
      });
    }

    return {
      describe: (csv) => describeRbac(context, csv),
      holders: (key) => [
        CLUSTER,
        ...[namespaces.roles, namespaces.bindings]
          .flatMap<KubeObject>((cache) => cache.byIndex('extends', key))
          .map(({ metadata }) => metadata.namespace ?? CLUSTER),
      ],
      visit: (visit) =>
        extendRbac(context, visit, isHeld).catch((error: Error) => {
          if (isForbidden(error)) reportOnce(visit, error);
          throw error;
        }),
    };
  },
});
