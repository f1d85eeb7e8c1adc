import { isCopiedCsv, kinds, LABELS, parseKey, type KubeObject } from '@olm-ts/api';
import { ensureObject } from '@olm-ts/applier';
import { watch, writeStatus } from '@olm-ts/controller-kit';
import { operatorConditionAccess, operatorConditionFor } from '@olm-ts/installer';
import { mirroredConditions } from '@olm-ts/v0-rules';
import {
  csvCache,
  operatorConditionCache,
  roleBindingCache,
  roleCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { isInTransit } from '../runtime/other-api.ts';
import { createOlmObject, servesCsv } from '../runtime/scope.ts';

function belongsToCondition({ metadata }: KubeObject): boolean {
  const { kind } = kinds.OperatorCondition;
  // A restore from backup drops the owners.
  if (!metadata.ownerReferences?.length) return metadata.labels?.[LABELS.managed] === 'true';
  return metadata.ownerReferences.some(
    (owner) => owner.kind === kind && owner.name === metadata.name,
  );
}

/** Gives each CSV an OperatorCondition that its operator may write, and mirrors what it writes. */
export const operatorConditionController: Controller = {
  name: 'operator-condition',
  concurrency: 4,
  setUp(runtime) {
    const { client, signal } = runtime;
    const csvs = runtime.cache(csvCache);
    const conditions = runtime.cache(operatorConditionCache);
    const roles = runtime.cache(roleCache);
    const bindings = runtime.cache(roleBindingCache);

    async function reconcile(key: string) {
      const name = parseKey(key);
      const csv = csvs.get(name);
      if (!csv || isCopiedCsv(csv) || !servesCsv(runtime, csv)) return;
      if (csv.metadata.deletionTimestamp || csv.status?.phase === 'Deleting') return;
      if (isInTransit(runtime.otherApi, name)) return;

      const desired = operatorConditionFor(csv);
      const { object: condition } = await ensureObject(client, kinds.OperatorCondition, desired, {
        live: conditions.get(name) ?? (await createOlmObject(runtime, desired)),
        mayAdopt: () => true,
        carryOver: (live) => operatorConditionFor(csv, live),
        signal,
      });

      const mirrored = mirroredConditions(condition);
      if (mirrored.length > 0 || condition.status?.conditions?.length) {
        await writeStatus(runtime, condition, { conditions: mirrored });
      }

      const [role, binding] = operatorConditionAccess(condition);
      const options = { mayAdopt: belongsToCondition, signal };
      await ensureObject(client, kinds.Role, role, { ...options, live: roles.get(name) });
      await ensureObject(client, kinds.RoleBinding, binding, {
        ...options,
        live: bindings.get(name),
      });
    }

    return {
      for: csvs,
      watches: [
        // All four objects share the CSV's name.
        watch([conditions, roles, bindings], ({ metadata }) => csvs.get(metadata)),
        !runtime.scope.servesUnsubscribed && watch(subscriptionCache, () => csvs.list()),
      ],
      reconcile,
    };
  },
};
