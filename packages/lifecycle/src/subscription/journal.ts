import { parseKey, type InstallPlan, type KubeObject } from '@olm-ts/api';
import type { Reconcile } from '@olm-ts/controller-kit';
import type { Informer } from '@olm-ts/kube';
import {
  milestoneOf,
  obstacleOf,
  planEvents,
  readyOf,
  subscriptionEvents,
  type Notice,
} from '@olm-ts/v0-rules';
import { csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';

/** A Subscription that is not ready for this long is stuck, even if it names no obstacle. */
const PATIENCE_MS = 5 * 60_000;
const LONGEST_MESSAGE = 1024;

/** What a cache holds at first is no change, so a restart records nothing. */
function recordChanges<T extends KubeObject>(
  context: Context,
  cache: Informer<T>,
  eventsOf: (before: T, after: T) => readonly Notice[],
): void {
  cache.onChange((after, before) => {
    if (!after || !before || after.metadata.uid !== before.metadata.uid) return;
    for (const event of eventsOf(before, after))
      context.recordEvent(after, { ...event, message: event.message.slice(0, LONGEST_MESSAGE) });
  });
}

function isUpgrade(context: Context, { metadata }: InstallPlan): boolean {
  const owners = metadata.ownerReferences?.map(({ uid }) => uid);
  return context
    .cache(subscriptionCache)
    .list(metadata.namespace)
    .some((each) => each.status?.runningVersion && owners?.includes(each.metadata.uid ?? ''));
}

/** Follows CSVs, so that operators without a Subscription are logged too. */
function logMilestones(context: Context): void {
  const csvs = context.cache(csvCache);
  csvs.onChange((after, before) => {
    if (!before) return;
    const { metadata, spec } = after ?? before;
    const { namespace, name } = metadata;
    const predecessor = spec.replaces ? csvs.get({ namespace, name: spec.replaces }) : undefined;
    const milestone = milestoneOf(before, after, predecessor);
    if (!milestone) return;
    const fields = { namespace, csv: name, version: spec.version, from: milestone.from };
    context.log.info(fields, `operator ${milestone.action}`);
  });
}

/** Logs each reason for which a Subscription is stuck, once. */
function stuckLogger(context: Context): (key: string) => Awaited<ReturnType<Reconcile>> {
  const logged = new Map<string, string | undefined>();
  return (key) => {
    const subscription = context.cache(subscriptionCache).get(parseKey(key));
    const ready = subscription && readyOf(subscription);
    if (!subscription || ready?.status !== 'False') return void logged.delete(key);
    const patienceMs = Date.parse(ready.lastTransitionTime ?? '') + PATIENCE_MS - Date.now();
    if (!obstacleOf(subscription) && patienceMs > 0)
      return { requeueAfterMs: Math.min(patienceMs, PATIENCE_MS) };
    const { reason, message } = ready;
    if (logged.get(key) === reason) return;
    logged.set(key, reason);
    const { namespace, name } = subscription.metadata;
    const cause = message?.slice(0, LONGEST_MESSAGE);
    const fields = { namespace, subscription: name, reason, cause };
    if (reason === 'RequiresApproval') context.log.info(fields, 'subscription waits for approval');
    else context.log.warn(fields, 'subscription is stuck');
  };
}

/** Tells on-call what happens to operators, in Events and in the log. The key is a Subscription. */
export const journalController: Controller = {
  name: 'journal',
  setUp(context) {
    const subscriptions = context.cache(subscriptionCache);
    recordChanges(context, subscriptions, subscriptionEvents);
    recordChanges(context, context.cache(installPlanCache), (before, after) =>
      planEvents(before, after, isUpgrade(context, after)),
    );
    logMilestones(context);
    const logIfStuck = stuckLogger(context);
    return { for: subscriptions, reconcile: (key) => Promise.resolve(logIfStuck(key)) };
  },
};
