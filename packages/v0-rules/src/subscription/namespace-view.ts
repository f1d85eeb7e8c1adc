import {
  compareText,
  exceededLimit,
  type CatalogEntry,
  type ClusterServiceVersion,
  type InstallPlan,
  type OLMConfig,
  type OperatorGroup,
  type Subscription,
} from '@olm-ts/api';
import { describeRefusedPackage, type Allowance, type Timing } from '@olm-ts/policy';
import {
  brokenFrom,
  fromLiveObjects,
  type InstalledOperator,
  type ResolveRequest,
  type SubscriptionRequest,
} from '@olm-ts/resolver';
import { installs, refusedFrom } from '../plan/plan-state.ts';
import { findCatalog, type ObservedCatalog } from './catalog-health.ts';
import {
  avoidingFailed,
  policyStandingOf,
  rollbackRequest,
  type PolicyStanding,
} from './policy-standing.ts';
import { progressOf, type Progress } from './progress.ts';
import { hasLostCrd, needsRepair, refusedUpgrades } from './recovery.ts';
import { allowedEntries } from './visibility.ts';

const NO_ENTRIES: readonly CatalogEntry[] = [];

/** What was observed in one namespace. */
export interface NamespaceObjects {
  readonly namespace: string;
  readonly groups: readonly OperatorGroup[];
  /** Those that it sees: see `catalogNamespaces`. */
  readonly catalogs: readonly ObservedCatalog[];
  readonly subscriptions: readonly Subscription[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly plans: readonly InstallPlan[];
  /** The operators that serve it and were installed through another API. They meet dependencies. */
  readonly outsiders?: readonly InstalledOperator[];
  readonly hasCrd: (name: string) => boolean;
  /** Set while the namespace holds more than its share of the controller. */
  readonly overShare?: { readonly reason: string; readonly message: string } | undefined;
  readonly config?: OLMConfig | undefined;
  /** Set if the package policy limits the namespace. */
  readonly allowance?: Allowance | undefined;
  /** By name, whether each Subscription may upgrade now. */
  readonly timings?: ReadonlyMap<string, Timing> | undefined;
  /** How long a plan is retried before it counts as refused. */
  readonly planRetryMs: number;
  readonly now: Date;
}

/** A namespace's objects, and what follows from them. Each rule about a Subscription takes one. */
export type NamespaceView = Readonly<ReturnType<typeof viewNamespace>>;

/** A Subscription's request, changed to restore a deleted CSV or to repair an incomplete one. */
function restoringRequest(
  { catalogs, plans, hasCrd }: NamespaceObjects,
  progress: Progress,
  request: SubscriptionRequest,
  upgradesWait: boolean,
): SubscriptionRequest | undefined {
  const { subscription, csv } = progress;
  const { spec, status } = subscription;
  const offers = (name: string, channel?: string) =>
    findCatalog(catalogs, spec.sourceNamespace, spec.source)?.catalog?.entries.find(
      (entry) =>
        entry.name === name &&
        entry.package === spec.name &&
        entry.channel === (channel || entry.channel),
    );
  if (!csv) {
    // A deleted CSV comes back at the version it had, if the catalog still offers that.
    const lost = status?.installedCSV;
    if (lost && upgradesWait) {
      // Or else an edit and a deletion would add up to an upgrade.
      const entry = offers(lost, spec.channel) ?? offers(lost);
      if (entry)
        return { ...request, channel: entry.channel, version: undefined, startingCSV: lost };
    }
    const comesBack = lost && !spec.version && offers(lost, spec.channel);
    return comesBack ? { ...request, startingCSV: lost } : request;
  }
  const { name } = csv.metadata;
  const due = upgradesWait ? { ...progress, pending: undefined } : progress;
  const isIncomplete = needsRepair(subscription, csv, plans) || hasLostCrd(due, csv, plans, hasCrd);
  if (!isIncomplete || !offers(name)) return undefined;
  // It is resolved as a first install of the same version, whose plan writes what is missing.
  const channel = offers(name, spec.channel) ? spec.channel : undefined;
  return { ...request, channel, installedCSV: undefined, version: undefined, startingCSV: name };
}

/** Why a Subscription is not resolved at all, if it is not. */
function causeToSetAside(
  { namespace, overShare, allowance }: NamespaceObjects,
  subscription: Subscription,
) {
  const excess = exceededLimit(subscription);
  const { name } = subscription.spec;
  if (overShare) return overShare;
  if (excess) return { reason: 'FieldOverLimit', message: excess };
  if (!allowance || allowance.allows(name)) return undefined;
  const message = describeRefusedPackage(`Package ${name}`, namespace, allowance);
  return { reason: 'PackageNotAllowed', message };
}

/** Works out where each Subscription of a namespace stands, and what to ask of the resolver. */
export function viewNamespace(objects: NamespaceObjects) {
  const { namespace, groups, csvs, plans, config, allowance, planRetryMs, now } = objects;
  const failForward = groups[0]?.spec?.upgradeStrategy === 'TechPreviewUnsafeFailForward';
  const subscriptions = objects.subscriptions.toSorted((a, b) =>
    compareText(a.metadata.name, b.metadata.name),
  );
  const live = fromLiveObjects({ subscriptions, csvs, failForward, now });
  const failingPlans = plans.filter((plan) => (refusedFrom(plan, planRetryMs) ?? Infinity) <= +now);

  const progress: Progress[] = [];
  const requests: SubscriptionRequest[] = [];
  const refusedPlans: InstallPlan[] = [];
  const repaired = new Set<string | undefined>();
  const setAside = new Map<string, { reason: string; message: string }>();
  const standings = new Map<string, PolicyStanding>();
  const forwardRequests = new Map<string, SubscriptionRequest>();
  for (const [index, request] of live.subscriptions.entries()) {
    const subscription = subscriptions[index] as Subscription;
    const csv = csvs.find(({ metadata }) => metadata.name === request.installedCSV);
    const own = progressOf(subscription, csv, plans);
    const timing = objects.timings?.get(request.name);
    const restoring = restoringRequest(objects, own, request, !!timing?.hold);
    progress.push(own);
    if (restoring) repaired.add(own.installed);

    // A CSV gets no phase while its plan still owes it something.
    const cannotStart =
      !!csv && !csv.status?.phase && failingPlans.some((plan) => installs(plan, csv.metadata.name));
    const hold = request.hold && !cannotStart;
    const { source, sourceNamespace, name } = subscription.spec;
    const offered = () =>
      findCatalog(objects.catalogs, sourceNamespace, source)?.catalog?.entries.filter(
        (entry) => entry.package === name,
      );
    const standing = policyStandingOf(own, {
      config,
      timing,
      csvs,
      failingPlans,
      offered,
      cannotStart,
      now,
    });
    standings.set(request.name, standing);
    const refused = refusedUpgrades(own, failingPlans, standing.policy);
    refusedPlans.push(...refused.values());

    const forward = avoidingFailed(
      { ...request, hold, refused: [...refused.keys()] },
      standing,
      offered,
    );
    const back = rollbackRequest(forward, own, standing);
    if (back) forwardRequests.set(request.name, forward);
    const aside = causeToSetAside(objects, subscription);
    if (aside) setAside.set(request.name, aside);
    else requests.push(restoring ?? back ?? forward);
  }

  const request = {
    namespace,
    catalogs: objects.catalogs.map(({ source: { metadata, spec }, catalog, problem }) => ({
      name: metadata.name,
      namespace: metadata.namespace,
      priority: spec.priority,
      entries: allowedEntries(catalog?.entries ?? NO_ENTRIES, allowance),
      unavailable: catalog ? undefined : (problem ?? 'it is still loading'),
    })),
    installed: [
      ...live.installed.filter(({ name }) => !repaired.has(name)),
      // A plan for an outsider's own package is refused, in plainer words than a conflict has.
      ...(objects.outsiders ?? []).filter(
        (each) => !subscriptions.some(({ spec }) => spec.name === each.package),
      ),
    ],
    subscriptions: requests,
  } satisfies ResolveRequest;
  const deadlines = [
    ...csvs.map(brokenFrom),
    ...plans.map((each) => refusedFrom(each, planRetryMs)),
  ];
  return {
    ...objects,
    failForward,
    /** One for each Subscription, in the order of their names. */
    progress,
    /** By name, the Subscriptions that are past a limit, or not allowed. They are not resolved. */
    setAside,
    /** By name, where each stands under its upgrade policy. */
    standings,
    /** By name, what those that are rolling back would ask for otherwise. */
    forwardRequests,
    request,
    /** The plans that have failed, or have been retried for too long. */
    failingPlans,
    /** The plans of upgrades that a later version may bypass. */
    refusedPlans,
    /** With no OperatorGroup, or several, nothing is resolved. */
    mayResolve: groups.length === 1 && requests.length > 0,
    /** When the next CSV or plan will count as broken, in epoch milliseconds. */
    recheckAt: deadlines
      .flatMap((time) => (time && time > +now ? time : []))
      .sort((a, b) => a - b)[0],
  };
}
