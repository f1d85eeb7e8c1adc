import { setTimeout as delay } from 'node:timers/promises';
import { kinds, typeMeta } from '@olm-ts/api';
import { isOperatorOver, operatorNamesOf, operatorStatus } from '@olm-ts/installer/internal';
import { defineCache, writeStatus, type Controller } from '../runtime/index.ts';
import { groupComponents } from './components.ts';

const operatorCache = defineCache(kinds.Operator);

/** An install changes a dozen components within moments, and one write can tell of them all. */
const GATHER_MS = 250;

/** Keeps an Operator for each component label, listing the objects that bear it. */
export const operatorController: Controller = {
  name: 'operator',
  concurrency: 32,
  setUp(runtime, enqueue) {
    const { client, settings, signal } = runtime;
    // An Operator is cluster-scoped and outlives its install, so it is left to a real controller.
    if (settings.only) return () => Promise.resolve();

    const operators = runtime.cache(operatorCache);
    const componentsOf = groupComponents(
      runtime,
      ({ metadata }) => operatorNamesOf(metadata),
      enqueue,
    );
    operators.onChange((current, previous) => {
      const name = (current ?? previous)?.metadata.name;
      if (name) enqueue(name);
    });

    return async (name) => {
      await delay(GATHER_MS, undefined, { signal });
      await runtime.yieldToInstalls(1);
      const components = componentsOf(name).map(({ type, object }) => ({
        ...object,
        ...typeMeta(type),
      }));
      let operator = operators.get({ name });
      if (operator && isOperatorOver(operator, components)) {
        const { uid } = operator.metadata;
        return void (await client.delete(kinds.Operator, { name }, { uid, signal }));
      }
      // The label on a CRD outlives the install.
      if (!operator && components.every(({ kind }) => kind === kinds.CustomResourceDefinition.kind))
        return;
      operator ??= await client.create(
        { ...typeMeta(kinds.Operator), metadata: { name }, spec: {} },
        { signal },
      );
      await writeStatus(runtime, operator, operatorStatus(name, components));
    };
  },
};
