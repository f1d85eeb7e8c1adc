import { kinds, typeMeta, type SubscriptionCondition } from '@olm-ts/api';
import { TimeShares } from '@olm-ts/controller-kit';
import { toError } from '@olm-ts/kube';
import { resolve, type Failure, type Group } from '@olm-ts/resolver';
import {
  heldBackConditions,
  isBusy,
  keptConditions,
  needsApproval,
  raised,
  RESOLUTION_TYPES,
  resolutionFailed,
  type Progress,
} from '@olm-ts/v0-rules';
import type { Context } from '../runtime/context.ts';
import { findCatalog, isLoading, type NamespaceView } from './observe.ts';
import { planGroup } from './plan-group.ts';

/** The time for resolving and reporting. One for the process, as the thread is. */
export const subscriptionTime = new TimeShares();

/** What resolution has to say to one Subscription. */
export interface Verdict {
  readonly conditions: readonly SubscriptionCondition[];
  /** A failure in words for people. */
  readonly explanation?: string;
  /** Resolution has not had its say, so it is not known whether an upgrade is due. */
  readonly provisional?: boolean;
  /** Something that kept the plan from being made, and is worth another try. */
  readonly error?: Error;
}

function loadingCatalogs(view: NamespaceView, failure: Failure): string[] {
  if (failure.reason !== 'ErrorPreventedResolution') return [];
  return failure.problems.flatMap(({ code, catalog }) => {
    const state =
      code === 'CATALOG_UNAVAILABLE' &&
      catalog &&
      findCatalog(view, catalog.namespace, catalog.name);
    return state && isLoading(state) ? [`${catalog.namespace}/${catalog.name}`] : [];
  });
}

function failureVerdict(
  context: Context,
  view: NamespaceView,
  members: readonly Progress[],
  failure: Failure,
): (member: Progress) => Verdict {
  const loading = loadingCatalogs(view, failure);
  if (loading.length > 0) {
    // A restart must not disturb those that already have an answer.
    const hasAnswer = (member: Progress) =>
      member.installed ?? member.pending ?? keptConditions(member, RESOLUTION_TYPES)[0];
    const pending = raised(
      'CatalogPending',
      'CatalogLoading',
      `Waiting for CatalogSource ${loading.join(', ')} to load.`,
    );
    return (member) => ({
      conditions: hasAnswer(member) ? keptConditions(member, RESOLUTION_TYPES) : [pending],
      provisional: true,
    });
  }
  const condition = resolutionFailed(failure);
  if (
    members.some(
      (member) => keptConditions(member, [condition.type])[0]?.message !== condition.message,
    )
  ) {
    const namespace = { ...typeMeta(kinds.Namespace), metadata: { name: view.namespace } };
    context.recordEvent(namespace, {
      type: 'Warning',
      reason: condition.type,
      message: failure.olmMessage,
    });
  }
  return () => ({ conditions: [condition], explanation: failure.message });
}

async function judgeGroup(
  context: Context,
  view: NamespaceView,
  members: readonly Progress[],
  group: Group,
): Promise<(member: Progress) => Verdict> {
  if (members.some((member) => isBusy(member, view.failingPlans)))
    return (member) => ({ conditions: keptConditions(member, ['UpgradeHeld']), provisional: true });
  if (!group.ok) return failureVerdict(context, view, members, group);

  const subscriptions = members.map(({ subscription }) => subscription);
  const request = {
    namespace: view.namespace,
    subscriptions,
    installed: members.map(({ installed }) => installed),
    selections: group.install.filter(({ alreadyInstalled }) => !alreadyInstalled),
    manual:
      group.install.some(({ rollback, jump }) => rollback || jump) ||
      subscriptions.some((each) => needsApproval(each, view.subscriptions)),
  };
  try {
    const waiting = await planGroup(context, view, members, request);
    return ({ subscription: { metadata } }) => ({
      conditions: [
        ...waiting,
        ...heldBackConditions(
          group.outcomes.find(({ subscription }) => subscription === metadata.name),
        ),
      ],
    });
  } catch (thrown) {
    const error = toError(thrown);
    return () => ({
      conditions: [raised('BundleUnpackFailed', 'EnsureInstallPlanFailed', error.message)],
      error,
    });
  }
}

/** Resolves a namespace and plans for each group by itself. Without a verdict, the last one stands. */
export async function resolveNamespace(
  context: Context,
  view: NamespaceView,
): Promise<Map<string, Verdict>> {
  if (view.overLimit.size === view.subscriptions.length) return new Map();
  const { signal } = context;
  const start = performance.now();
  const resolution = await resolve(view.request, {
    signal,
    pace: () => subscriptionTime.pace(view.namespace, signal),
  });
  context.telemetry.resolved?.(
    resolution.ok ? 'succeeded' : 'failed',
    (performance.now() - start) / 1000,
  );

  const verdicts = new Map<string, Verdict>();
  for (const group of resolution.groups) {
    const members = group.subscriptions.flatMap((name) => view.progress.get(name) ?? []);
    if (
      members.length === 0 ||
      members.some(({ subscription }) => subscription.metadata.deletionTimestamp)
    )
      continue;
    const verdictFor = await judgeGroup(context, view, members, group);
    for (const member of members)
      verdicts.set(member.subscription.metadata.name, verdictFor(member));
  }
  return verdicts;
}
