import { setTimeout as delay } from 'node:timers/promises';
import { kinds, LABELS, MANAGED, typeMeta, type KubeObject } from '@olm-ts/api';
import { defineCache, watch, writeStatus } from '@olm-ts/controller-kit';
import { operatorNamesOf } from '@olm-ts/installer';
import { componentLabelKey } from '@olm-ts/naming';
import { isOperatorOver, operatorsFoundedBy, operatorStatus } from '@olm-ts/v0-rules';
import { namespaceCache } from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { COMPONENT_CACHES, findComponents } from './components.ts';

export const operatorCache = defineCache(kinds.Operator);

/** An install changes a dozen components within moments, and one write can tell of them all. */
const GATHER_MS = 250;
const GATHER_DURING_INSTALLS_MS = 2500;

function observe(context: Context, name: string) {
  const label = componentLabelKey(name);
  const isLabelled = ({ metadata }: KubeObject) => metadata.labels?.[label] !== undefined;
  const isFounder = (object: KubeObject) =>
    isLabelled(object) && operatorsFoundedBy(object).includes(name);
  const [, suffix = ''] = /\.([^.]+)$/.exec(name) ?? [];
  const named = context.cache(namespaceCache).get({ name: suffix }) ? [suffix] : undefined;
  let founders = findComponents(context, named, isFounder);
  // A name that was cut to fit a label may end in another namespace's name, or in none.
  if (founders.length === 0 && named) founders = findComponents(context, undefined, isFounder);
  const installs = founders.flatMap(({ object }) => object.metadata.namespace ?? []);
  const isInstall = installs.length > 0;
  const components = findComponents(context, isInstall ? installs : named, isLabelled).map(
    ({ type, object }) => ({ ...object, ...typeMeta(type) }),
  );
  return { isFounded: founders.length > 0, isInstall, components };
}

async function reconcileOperator(context: Context, name: string): Promise<void> {
  const { client, signal } = context;
  // An install's name has a dot. A person's own Operator has no burst of changes to wait for.
  if (name.includes('.')) {
    await delay(GATHER_MS, undefined, { signal });
    await context.awaitLull(GATHER_DURING_INSTALLS_MS);
  }
  const { isFounded, isInstall, components } = observe(context, name);
  let operator = context.cache(operatorCache).get({ name });
  if (!isFounded) {
    if (!operator) return;
    const { uid, labels } = operator.metadata;
    if (labels?.[LABELS.managed] || isOperatorOver(operator, components))
      return void (await client.delete(kinds.Operator, { name }, { uid, signal }));
  }
  const metadata = { name, ...(isInstall && { labels: MANAGED }) };
  operator ??= await client.create({ ...typeMeta(kinds.Operator), metadata, spec: {} }, { signal });
  await writeStatus(context, operator, operatorStatus(name, components));
}

/** Keeps an Operator for each install, and lists in each Operator the objects that bear its label. */
export const operatorController: Controller = {
  name: 'operator',
  concurrency: 32,
  setUp: (context) => ({
    for: operatorCache,
    watches: [
      watch(COMPONENT_CACHES, (object) => [
        operatorNamesOf(object.metadata).map((name) => context.cache(operatorCache).get({ name })),
        operatorsFoundedBy(object),
      ]),
    ],
    reconcile: (name) => reconcileOperator(context, name),
  }),
};
