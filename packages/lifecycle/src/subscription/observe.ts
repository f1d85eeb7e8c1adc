import {
  compareText,
  exceededLimit,
  type CatalogEntry,
  type InstallPlan,
  type OperatorGroup,
  type Subscription,
} from '@olm-ts/api';
import { OVER_SHARE_REASON } from '@olm-ts/controller-kit';
import {
  brokenFrom,
  fromLiveObjects,
  type ResolveRequest,
  type SubscriptionRequest,
} from '@olm-ts/resolver';
import {
  hasLostCrd,
  needsRepair,
  progressOf,
  refusedFrom,
  refusedUpgrades,
  type Progress,
} from '@olm-ts/v0-rules';
import {
  crdCache,
  csvCache,
  installPlanCache,
  operatorGroupCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { CatalogState } from '../runtime/content.ts';
import type { Context } from '../runtime/context.ts';
import { servesSubscription } from '../runtime/scope.ts';

const EXCLUDE_GLOBAL = 'olm.operatorframework.io/exclude-global-namespace-resolution';
const NO_ENTRIES: readonly CatalogEntry[] = [];

/** What the caches say about one namespace. */
export interface NamespaceView {
  readonly namespace: string;
  readonly groups: readonly OperatorGroup[];
  readonly failForward: boolean;
  readonly catalogs: readonly CatalogState[];
  readonly plans: readonly InstallPlan[];
  readonly subscriptions: readonly Subscription[];
  /** By the name of the Subscription. */
  readonly progress: ReadonlyMap<string, Progress>;
  /** By name, the Subscriptions that are past a limit. They are not resolved. */
  readonly overLimit: ReadonlyMap<string, { reason: string; message: string }>;
  readonly request: ResolveRequest;
  /** The plans that have failed, or have been retried for too long. */
  readonly failingPlans: readonly InstallPlan[];
  /** The plans of upgrades that a later version may bypass. */
  readonly refusedPlans: readonly InstallPlan[];
  /** When a CSV or a plan will have been stuck for long enough to be passed, in epoch milliseconds. */
  readonly recheckAt: number | undefined;
}

export const isLoading = ({ catalog, problem }: CatalogState): boolean => !catalog && !problem;

export function findCatalog(
  { catalogs }: NamespaceView,
  namespace: string,
  name: string,
): CatalogState | undefined {
  return catalogs.find(
    ({ source: { metadata } }) => metadata.name === name && metadata.namespace === namespace,
  );
}

function findOverLimit(
  context: Context,
  namespace: string,
  subscriptions: readonly Subscription[],
) {
  const excess = context.shares.excessIn(namespace);
  const reason = excess ? OVER_SHARE_REASON : 'FieldOverLimit';
  return new Map(
    subscriptions.flatMap((subscription) => {
      const message = excess ?? exceededLimit(subscription);
      return message ? [[subscription.metadata.name, { reason, message }] as const] : [];
    }),
  );
}

export function observeNamespace(context: Context, namespace: string): NamespaceView {
  const groups = context.cache(operatorGroupCache).list(namespace);
  const failForward = groups[0]?.spec?.upgradeStrategy === 'TechPreviewUnsafeFailForward';
  const hidesGlobal = groups[0]?.metadata.annotations?.[EXCLUDE_GLOBAL] === 'true';
  const visible = new Set(
    hidesGlobal ? [namespace] : [namespace, context.settings.globalCatalogNamespace],
  );
  const catalogs = [...visible].flatMap((each) => context.catalogs.list(each));
  const plans = context.cache(installPlanCache).list(namespace);
  const subscriptions = context
    .cache(subscriptionCache)
    .list(namespace)
    .filter((subscription) => servesSubscription(context, subscription))
    .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
  const overLimit = findOverLimit(context, namespace, subscriptions);
  const now = new Date();
  const csvs = context.cache(csvCache).list(namespace);
  const live = fromLiveObjects({ subscriptions, csvs, failForward, now });

  const progress = subscriptions.map((each, index) =>
    progressOf(each, live.subscriptions[index]?.installedCSV, plans),
  );
  const resolverCatalogs = catalogs.map(({ source: { metadata, spec }, catalog, problem }) => ({
    name: metadata.name,
    namespace: metadata.namespace,
    priority: spec.priority,
    entries: catalog?.entries ?? NO_ENTRIES,
    unavailable: catalog ? undefined : (problem ?? 'it is still loading'),
  }));
  const retryMs = context.settings.installPlanRetryMs;
  const failing = plans.filter((plan) => (refusedFrom(plan, retryMs) ?? Infinity) <= +now);
  const refusals = progress.map((each) => refusedUpgrades(each, failing));
  const deadlines = [...csvs.map(brokenFrom), ...plans.map((plan) => refusedFrom(plan, retryMs))]
    .flatMap((time) => (time && time > +now ? time : []))
    .sort((a, b) => a - b);

  const hasCrd = (name: string) => context.cache(crdCache).get({ name }) !== undefined;
  const repaired = new Set<string>();
  const requests = live.subscriptions.map((request, index): SubscriptionRequest => {
    const subscription = subscriptions[index];
    const source = resolverCatalogs.find(
      ({ name, namespace }) => name === request.source && namespace === request.sourceNamespace,
    );
    const offers = (name: string | undefined, channel: string | undefined) =>
      source?.entries.some(
        (entry) =>
          entry.name === name &&
          entry.package === request.package &&
          entry.channel === (channel || entry.channel),
      );
    const csv = csvs.find(({ metadata }) => metadata.name === request.installedCSV);
    if (!csv) {
      // A deleted CSV comes back at the version it had, if the catalog still offers that.
      const lost = subscription?.status?.installedCSV;
      return lost && !request.version && offers(lost, request.channel)
        ? { ...request, startingCSV: lost }
        : request;
    }
    const { name } = csv.metadata;
    const own = progress[index];
    const isIncomplete =
      own && (needsRepair(own.subscription, csv, plans) || hasLostCrd(own, csv, plans, hasCrd));
    if (isIncomplete && offers(name, undefined)) {
      // It is resolved as a first install of the same version, whose plan writes what is missing.
      repaired.add(name);
      const channel = offers(name, request.channel) ? request.channel : undefined;
      return {
        ...request,
        channel,
        installedCSV: undefined,
        version: undefined,
        startingCSV: name,
      };
    }
    // A CSV gets no phase while its plan still owes it something.
    const cannotStart =
      !csv.status?.phase &&
      failing.some(({ spec }) => spec.clusterServiceVersionNames.includes(name));
    return {
      ...request,
      hold: request.hold && !cannotStart,
      refused: [...(refusals[index]?.keys() ?? [])],
    };
  });

  return {
    namespace,
    groups,
    failForward,
    catalogs,
    plans,
    subscriptions,
    progress: new Map(progress.map((each) => [each.subscription.metadata.name, each])),
    overLimit,
    request: {
      namespace,
      catalogs: resolverCatalogs,
      installed: live.installed.filter(({ name }) => !repaired.has(name)),
      subscriptions: requests.filter(({ name }) => !overLimit.has(name ?? '')),
    },
    failingPlans: failing,
    refusedPlans: refusals.flatMap((each) => [...each.values()]),
    recheckAt: deadlines[0],
  };
}
