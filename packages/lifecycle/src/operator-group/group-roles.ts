import { keyOf, kinds, labelledOwner, parseKey, type ClusterRole } from '@olm-ts/api';
import { ensureObject } from '@olm-ts/applier';
import { groupRoles } from '@olm-ts/tenancy';
import { clusterRoleCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { onMembersChange, originalsIn, servesGroupsIn } from './tenancy-view.ts';

function groupKeyOf(role: ClusterRole | undefined): string | undefined {
  const owner = role && labelledOwner(role.metadata, kinds.OperatorGroup.kind);
  return owner && keyOf(owner);
}

/**
 * Keeps each group's admin, edit and view ClusterRoles. A role queues its own group, so the roles
 * of a group that was deleted while OLM was down go too.
 */
export const groupRoleController: Controller = {
  name: 'group-roles',
  concurrency: 2,
  setUp(context, enqueue) {
    const { client, signal } = context;
    const groups = context.cache(operatorGroupCache);
    const roles = context.cache(clusterRoleCache);

    groups.onChange((current, previous) => {
      const group = current ?? previous;
      if (group) enqueue(keyOf(group.metadata));
    });
    onMembersChange(context, (namespace) => {
      for (const { metadata } of groups.list(namespace)) enqueue(keyOf(metadata));
    });
    roles.onChange((current, previous) => {
      for (const key of [current, previous].map(groupKeyOf)) if (key) enqueue(key);
    });

    async function ensureRole(role: ClusterRole) {
      await ensureObject(client, kinds.ClusterRole, role, {
        live: roles.get(role.metadata),
        // The name holds a hash of the group's, so nothing else has it by chance.
        mayAdopt: () => true,
        signal,
      });
    }

    return async (key) => {
      const { namespace, name } = parseKey(key);
      if (!servesGroupsIn(context, namespace)) return;
      const group = groups.get({ namespace, name });
      if (group) {
        for (const role of groupRoles(group, originalsIn(context, namespace)))
          await ensureRole(role);
        return;
      }
      for (const { metadata } of roles.byIndex('group', key)) {
        await client.delete(kinds.ClusterRole, metadata, { uid: metadata.uid, signal });
      }
    };
  },
};
