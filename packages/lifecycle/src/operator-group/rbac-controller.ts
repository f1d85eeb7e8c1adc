import { keyOf, kinds, labelledOwner, type KubeObject } from '@olm-ts/api';
import { defineFanOut, visitKey, watch, watchChanges, type Visit } from '@olm-ts/controller-kit';
import { originalKeyOf } from '@olm-ts/copied-csv';
import { isForbidden } from '@olm-ts/kube';
import { admit, CLUSTER, extendedFrom, planRbac, type RbacPlan } from '@olm-ts/tenancy';
import { copyCache } from '../copies/copy-cache.ts';
import { roleBindingCache, roleCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { isInTransit } from '../runtime/other-api.ts';
import { onAdmissionChange } from './admit-csv.ts';
import { extendRbac } from './extend-rbac.ts';
import { createHeldCheck } from './held-permissions.ts';
import { namespacedRbac, ownRbac, rbacOf } from './rbac-scope.ts';
import { operatorSources, tenancyView } from './tenancy-view.ts';

const ownerOf = ({ metadata }: KubeObject) =>
  labelledOwner(metadata, kinds.ClusterServiceVersion.kind);

/**
 * Extends each operator's namespaced permissions to its targets, or to the cluster if it is global,
 * and revokes them wherever it no longer serves.
 */
export const extendedRbac = defineFanOut<RbacPlan, Context>({
  name: 'extended-rbac',
  concurrency: 4,
  setUp(context, fanOut) {
    const [cluster, { roles, bindings }] = [rbacOf(context, CLUSTER), namespacedRbac(context)];
    const isHeld = createHeldCheck(context, (keys) => fanOut.revisit(keys));
    const reported = new WeakSet<RbacPlan>();

    function reportOnce({ plan, target }: Visit<RbacPlan>, error: Error) {
      if (!plan || reported.has(plan)) return;
      reported.add(plan);
      const account = plan.group?.spec?.serviceAccountName;
      const remedy = account ? `Let ServiceAccount ${account} grant them there.` : '';
      context.recordEvent(plan.csv, {
        type: 'Warning',
        reason: 'PermissionsNotExtended',
        message: `Cannot extend the operator's permissions to ${target || 'all namespaces'}. ${remedy} ${error.message}`,
      });
    }

    return {
      ...operatorSources<RbacPlan>(context, (csv) => {
        const { namespace } = csv.metadata;
        const admission = admit(csv, namespace, tenancyView(context));
        return planRbac(csv, admission, ownRbac(context, namespace));
      }),
      watches: [
        onAdmissionChange,
        watch([roleCache, roleBindingCache], (object) => !extendedFrom(object) && ownerOf(object)),
      ],
      visitOn: [
        watch([roles, bindings, cluster.roles, cluster.bindings], (object) => {
          const { namespace = CLUSTER } = object.metadata;
          const csv = extendedFrom(object) ?? (namespace === CLUSTER && ownerOf(object));
          return csv && visitKey(keyOf(csv), namespace);
        }),
        // RBAC does not wait for the copy, which comes after the install. It is handed over then.
        watchChanges(context.peek(copyCache), (copy, previous) => {
          if (!copy || copy.metadata.uid === previous?.metadata.uid) return;
          const [key, target = ''] = [originalKeyOf(copy), copy.metadata.namespace];
          return fanOut.reaches(key, target) && visitKey(key, target);
        }),
      ],
      holders: (key) => [
        CLUSTER,
        ...[roles, bindings]
          .flatMap<KubeObject>((cache) => cache.byIndex('extends', key))
          .map(({ metadata }) => metadata.namespace ?? CLUSTER),
      ],
      async visit(visit) {
        if (visit.plan && isInTransit(context.otherApi, visit.source)) return;
        await extendRbac(context, visit, isHeld).catch((error: Error) => {
          if (isForbidden(error)) reportOnce(visit, error);
          throw error;
        });
      },
    };
  },
});
