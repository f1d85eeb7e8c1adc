import { kinds, labelledOwner, parseKey, type ClusterRole } from '@olm-ts/api';
import { ensureObject, removeRoleTraces } from '@olm-ts/applier';
import { deleteEach, watch } from '@olm-ts/controller-kit';
import { satisfies } from '@olm-ts/kube';
import { groupRoles } from '@olm-ts/tenancy';
import { clusterRoleCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { originalsIn, watchMembers } from './tenancy-view.ts';

/** The selectors pick out an operator's API roles, which come only after its install. */
const SELECTOR_DELAY_MS = 2500;

/**
 * Keeps each group's admin, edit and view ClusterRoles. A role queues its own group, so the roles
 * of a group that was deleted while OLM was down go too.
 */
export const groupRoleController: Controller = {
  name: 'group-roles',
  concurrency: 8,
  setUp: (context) => ({
    for: operatorGroupCache,
    watches: [
      watchMembers(context),
      watch(clusterRoleCache, ({ metadata }) => labelledOwner(metadata, kinds.OperatorGroup.kind)),
    ],
    async reconcile(key) {
      const { client, scope, signal } = context;
      const roles = context.cache(clusterRoleCache);
      const { namespace, name } = parseKey(key);
      if (!scope.watchesNamespace(namespace)) return;
      const wanted = () => {
        const group = context.cache(operatorGroupCache).get({ namespace, name });
        return group && groupRoles(group, originalsIn(context, namespace));
      };
      const isOutdated = (role: ClusterRole) => {
        const live = roles.get(role.metadata);
        return live && !satisfies(role, live);
      };
      if (wanted()?.some(isOutdated)) await context.awaitLull(SELECTOR_DELAY_MS);
      const due = wanted();
      if (!due) {
        const leaving = roles.byIndex('group', key);
        await deleteEach(context, kinds.ClusterRole, leaving);
        return removeRoleTraces(context, leaving);
      }
      for (const role of due) {
        // The name holds a hash of the group's, so nothing else has it by chance.
        const options = { live: roles.get(role.metadata), mayAdopt: () => true, signal };
        await ensureObject(client, kinds.ClusterRole, role, options);
      }
    },
  }),
};
