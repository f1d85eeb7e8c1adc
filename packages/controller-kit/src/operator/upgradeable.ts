import { datedConditions, findCondition, keyOf, kinds, type ObjectName } from '@olm-ts/api';
import type { Controller } from '../controller.ts';
import { watchChanges } from '../watches.ts';
import { isSameJson } from '../writes.ts';
import type { ControllerCaches } from './caches.ts';
import type { KindController } from './definition.ts';

const TYPE = 'Upgradeable';

/** Tells OLM, through the operator's OperatorCondition, while any object blocks an upgrade. */
export function upgradeableController(
  name: ObjectName,
  controllers: readonly { declared: KindController; caches: ControllerCaches }[],
): Controller {
  return {
    name: 'upgradeable',
    setUp({ client, signal }, enqueue) {
      const reasons = new Map<string, string>();
      let reported: string | undefined;
      enqueue(TYPE);
      return {
        watches: controllers.map(({ declared, caches }) =>
          watchChanges([...caches.primary.values()], (current, previous) => {
            const subject = `${declared.for.kind} ${keyOf((current ?? previous)?.metadata ?? name)}`;
            const reason = current && declared.blocksUpgrade?.(current);
            if (!reason) return reasons.delete(subject) && TYPE;
            reasons.set(subject, `${subject}: ${reason}`);
            return TYPE;
          }),
        ),
        async reconcile() {
          const [message = ''] = [...reasons.values()].sort();
          if (message === reported) return;
          const live = await client.get(kinds.OperatorCondition, name, { signal });
          if (!live) throw new Error(`OLM has not made OperatorCondition ${keyOf(name)} yet.`);
          const previous = live.spec?.conditions ?? [];
          const wanted = message
            ? ({ type: TYPE, status: 'False', reason: 'Blocked', message } as const)
            : ({ type: TYPE, status: 'True', reason: 'NothingBlocks', message } as const);
          const [condition] = datedConditions([wanted], previous, new Date());
          if (!isSameJson(condition, findCondition(previous, TYPE))) {
            const conditions = [...previous.filter(({ type }) => type !== TYPE), condition];
            const metadata = { resourceVersion: live.metadata.resourceVersion };
            await client.patch(
              kinds.OperatorCondition,
              name,
              { metadata, spec: { conditions } },
              { signal },
            );
          }
          reported = message;
        },
      };
    },
  };
}
