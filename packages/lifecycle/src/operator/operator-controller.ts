import { setTimeout as delay } from 'node:timers/promises';
import { kinds, LABELS, MANAGED, typeMeta, type KubeObject } from '@olm-ts/api';
import { defineCache, writeStatus } from '@olm-ts/controller-kit';
import { operatorNamesOf } from '@olm-ts/installer';
import { componentLabelKey } from '@olm-ts/naming';
import { isOperatorOver, operatorsFoundedBy, operatorStatus } from '@olm-ts/v0-rules';
import { namespaceCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { watchComponents } from './components.ts';

const operatorCache = defineCache(kinds.Operator);

/** An install changes a dozen components within moments, and one write can tell of them all. */
const GATHER_MS = 250;

/** Keeps an Operator for each install, and lists in each Operator the objects that bear its label. */
export const operatorController: Controller = {
  name: 'operator',
  concurrency: 32,
  setUp(runtime, enqueue) {
    const { client, settings, signal } = runtime;
    // An Operator is cluster-scoped and outlives its install, so it is left to a real controller.
    if (settings.only) return () => Promise.resolve();

    const operators = runtime.cache(operatorCache);
    const namespaces = runtime.cache(namespaceCache);
    const search = watchComponents(runtime, (object) => {
      const existing = operatorNamesOf(object.metadata).filter((name) => operators.get({ name }));
      [...existing, ...operatorsFoundedBy(object)].forEach(enqueue);
    });
    operators.onChange((current, previous) => {
      const name = (current ?? previous)?.metadata.name;
      if (name) enqueue(name);
    });

    function observe(name: string) {
      const label = componentLabelKey(name);
      const isLabelled = ({ metadata }: KubeObject) => metadata.labels?.[label] !== undefined;
      const [, suffix = ''] = /\.([^.]+)$/.exec(name) ?? [];
      const named = namespaces.get({ name: suffix }) ? [suffix] : undefined;
      const foundersIn = (homes: string[] | undefined) =>
        search(homes, (object) => isLabelled(object) && operatorsFoundedBy(object).includes(name));
      const atHome = foundersIn(named);
      // A name that was cut to fit a label may end in another namespace's name, or in none.
      const founders = atHome.length > 0 || !named ? atHome : foundersIn(undefined);
      const installs = founders.flatMap(({ object }) => object.metadata.namespace ?? []);
      const components = search(installs.length > 0 ? installs : named, isLabelled).map(
        ({ type, object }) => ({ ...object, ...typeMeta(type) }),
      );
      return { isFounded: founders.length > 0, isInstall: installs.length > 0, components };
    }

    return async (name) => {
      await delay(GATHER_MS, undefined, { signal });
      await runtime.yieldToInstalls(1);
      const { isFounded, isInstall, components } = observe(name);
      let operator = operators.get({ name });
      if (!isFounded) {
        if (!operator) return;
        const { uid, labels } = operator.metadata;
        if (labels?.[LABELS.managed] || isOperatorOver(operator, components))
          return void (await client.delete(kinds.Operator, { name }, { uid, signal }));
      }
      const metadata = { name, ...(isInstall && { labels: MANAGED }) };
      operator ??= await client.create(
        { ...typeMeta(kinds.Operator), metadata, spec: {} },
        { signal },
      );
      await writeStatus(runtime, operator, operatorStatus(name, components));
    };
  },
};
