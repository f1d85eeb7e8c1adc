import { kinds, type ObjectName } from '@olm-ts/api';
import { deleteEach, together, watch, watchSource, writeStatus } from '@olm-ts/controller-kit';
import type { Timing } from '@olm-ts/policy';
import {
  obsoletePlans,
  reportDelayMs,
  subscriptionStatus,
  type NamespaceView,
  type Progress,
} from '@olm-ts/v0-rules';
import pLimit from 'p-limit';
import { msUntil, timingOf, watchPolicies } from '../policy/cluster-policy.ts';
import {
  catalogSourceCache,
  crdCache,
  csvCache,
  deploymentCache,
  installPlanCache,
  namespaceCache,
  operatorGroupCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { adoptRestored } from './adopt-restored.ts';
import { observeNamespace } from './observe.ts';
import { resolveNamespace, subscriptionTime } from './resolve-namespace.ts';
import { followDeletionPolicies, setUninstallFinalizer } from './uninstall.ts';

/** Hundreds of writes at once would take every connection to the API server. */
const REPORTS_AT_ONCE = 4;
/** The request, the watch event, the Event and the labels that follow from a new status. */
const REPORT_MS = 10;

async function collectPlans(context: Context, view: NamespaceView): Promise<void> {
  const { old, restored } = obsoletePlans(view);
  // The restored plans are the only sign that there is something to adopt, so they go last.
  if (restored.length > 0) await adoptRestored(context, view);
  await deleteEach(context, kinds.InstallPlan, [...new Set([...old, ...restored])]);
}

async function timingsIn(context: Context, namespace: string): Promise<Map<string, Timing>> {
  const timings = new Map<string, Timing>();
  for (const subscription of context.cache(subscriptionCache).list(namespace)) {
    // A tenant's own windows are read on its own time.
    if (subscription.spec.upgradePolicy) await subscriptionTime.pace(namespace, context.signal);
    timings.set(subscription.metadata.name, await timingOf(context, subscription));
  }
  return timings;
}

async function reconcileNamespace(context: Context, namespace: string) {
  const timings = await timingsIn(context, namespace);
  const before = observeNamespace(context, namespace, timings);
  if (context.cache(namespaceCache).get({ name: namespace })?.metadata.deletionTimestamp) {
    for (const subscription of before.subscriptions)
      await setUninstallFinalizer(context, subscription, false);
    return;
  }
  // The finalizer is in place before there is anything to uninstall.
  const delays = await followDeletionPolicies(context, before);
  const verdicts = await resolveNamespace(context, before);
  for (const [name, { verdict }] of delays) if (verdict) verdicts.set(name, verdict);

  // Planning has changed what there is to say.
  const view = observeNamespace(context, namespace, timings);
  // One that is new or edited since was not resolved as it is now, and is already queued again.
  const resolved = new Map(before.subscriptions.map(({ metadata }) => [metadata.name, metadata]));
  const current = view.progress.filter(
    ({ subscription: { metadata } }) =>
      resolved.get(metadata.name)?.generation === metadata.generation,
  );
  const deployments = context.cache(deploymentCache).list(namespace);
  const waits = [...delays.values()].flatMap(({ waitMs }) => waitMs ?? []);
  async function report(progress: Progress) {
    await subscriptionTime.pace(namespace, context.signal);
    const { subscription } = progress;
    const facts = { view, deployments, verdict: verdicts.get(subscription.metadata.name) };
    const status = subscriptionStatus(progress, facts, new Date());
    const delayMs = reportDelayMs(progress, status, new Date());
    if (delayMs > 0) return void waits.push(delayMs);
    if (status !== subscription.status) subscriptionTime.charge(namespace, REPORT_MS);
    await writeStatus(context, subscription, status);
  }
  const limit = pLimit(REPORTS_AT_ONCE);
  await together(current.map((progress) => limit(report, progress)));
  if (context.scope.collectsGarbage) await collectPlans(context, view);
  for (const verdict of verdicts.values()) if (verdict.error) throw verdict.error;
  for (const {
    subscription: { metadata },
    pending,
  } of view.progress) {
    const { changesAt } = timings.get(metadata.name) ?? {};
    if (changesAt && (pending ?? verdicts.get(metadata.name)?.putOff))
      waits.push(msUntil(context, changesAt));
  }
  if (before.recheckAt) waits.push(Math.max(before.recheckAt - Date.now(), 1));
  return waits.length > 0 ? { requeueAfterMs: Math.min(...waits) } : undefined;
}

/** The key is a namespace: its Subscriptions are resolved together, and planned group by group. */
export const subscriptionController: Controller = {
  name: 'subscription',
  // A namespace keeps its worker while it waits for its share of time.
  concurrency: 16,
  setUp(context) {
    const subscriptions = context.cache(subscriptionCache);
    const ifSubscribed = (namespace = '') => subscriptions.list(namespace).length > 0 && namespace;
    const viewersOf = ({ namespace }: ObjectName) =>
      namespace === context.settings.globalCatalogNamespace
        ? subscriptions.list().map(({ metadata }) => metadata.namespace)
        : ifSubscribed(namespace);
    return {
      watches: [
        watch([subscriptionCache, installPlanCache], ({ metadata }) => metadata.namespace),
        watch([csvCache, operatorGroupCache, deploymentCache], ({ metadata }) =>
          ifSubscribed(metadata.namespace),
        ),
        watch(
          namespaceCache,
          ({ metadata }) => !!metadata.deletionTimestamp && ifSubscribed(metadata.name),
        ),
        watch(catalogSourceCache, ({ metadata }) => viewersOf(metadata)),
        watchSource(context.catalogs, viewersOf),
        watchSource(context.bundles, (namespace) => namespace),
        watchSource(context.shares, ifSubscribed),
        watchSource(context.otherApi, () =>
          subscriptions.list().map(({ metadata }) => metadata.namespace),
        ),
        ...watchPolicies(context, (namespace) =>
          subscriptions.list(namespace).map(({ metadata }) => metadata.namespace),
        ),
      ],
      // A CSV's status tells when one of its CRDs has gone.
      reads: [crdCache],
      reconcile: (namespace) => reconcileNamespace(context, namespace),
    };
  },
};
