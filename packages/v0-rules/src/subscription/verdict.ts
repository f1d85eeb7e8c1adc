import { keyOf, type SubscriptionCondition } from '@olm-ts/api';
import type { Failure, Group } from '@olm-ts/resolver';
import type { PlanRequest } from '../plan/draft-plan.ts';
import { needsApproval } from './standing.ts';
import { findCatalog, isLoading } from './catalog-health.ts';
import { heldBackConditions, keptConditions, raised, RESOLUTION_TYPES } from './conditions.ts';
import type { NamespaceView } from './namespace-view.ts';
import { isBusy } from './open-plans.ts';
import type { Progress } from './progress.ts';
import { undoesFailure } from './second-pass.ts';

/** What resolution has to say to one Subscription. */
export interface Verdict {
  readonly conditions: readonly SubscriptionCondition[];
  /** A failure in words for people. */
  readonly explanation?: string;
  /** Resolution has not had its say, so it is not known whether an upgrade is due. */
  readonly provisional?: boolean;
  /** The upgrade that was not selected, because the Subscription is to stay where it is for now. */
  readonly putOff?: string | undefined;
  /** Something that kept the plan from being made, and is worth another try. */
  readonly error?: Error;
}

/** How planning ended: with the state of each bundle that it asked for, or with an error. */
type Planning = readonly { readonly status: string; readonly message?: string }[] | Error;

/** What is to be done for one of the resolver's groups. */
export interface Judgement {
  readonly members: readonly Progress[];
  /** What to plan, unless the group has failed or has to wait. */
  readonly request?: PlanRequest;
  /** A failure that some member does not report yet. */
  readonly newFailure?: string | undefined;
  readonly verdictFor: (member: Progress, planning: Planning) => Verdict;
}

/** What a limited namespace cannot see is merely absent to the resolver, so its messages need this. */
function limitsOf({ allowance }: NamespaceView): string {
  return allowance
    ? ` The cluster's package policy lets this namespace have only ${allowance.patterns.join(', ')}, also as dependencies.`
    : '';
}

function judgeFailure(view: NamespaceView, members: Progress[], failure: Failure): Judgement {
  const problems = failure.reason === 'ErrorPreventedResolution' ? failure.problems : [];
  const loading = problems.flatMap(({ code, catalog }) => {
    const state = catalog && findCatalog(view.catalogs, catalog.namespace, catalog.name);
    return code === 'CATALOG_UNAVAILABLE' && state && isLoading(state) ? keyOf(catalog) : [];
  });
  if (loading.length > 0) {
    const message = `Waiting for CatalogSource ${loading.join(', ')} to load.`;
    const verdictFor = (member: Progress) => {
      // A restart must not disturb those that already have an answer.
      const kept = keptConditions(member, RESOLUTION_TYPES);
      const hasAnswer = member.installed ?? member.pending ?? kept[0];
      const conditions = hasAnswer ? kept : [raised('CatalogPending', 'CatalogLoading', message)];
      return { conditions, provisional: true };
    };
    return { members, verdictFor };
  }
  const { reason, olmMessage, message } = failure;
  const condition = raised('ResolutionFailed', reason, olmMessage);
  const isNew = members.some(
    (member) => keptConditions(member, [condition.type])[0]?.message !== olmMessage,
  );
  return {
    members,
    newFailure: isNew ? olmMessage : undefined,
    verdictFor: () => ({ conditions: [condition], explanation: message + limitsOf(view) }),
  };
}

function unpackConditions(bundles: Exclude<Planning, Error>): SubscriptionCondition[] {
  const messagesOf = (wanted: string) =>
    bundles.flatMap(({ status, message = '' }) => (status === wanted ? message : []));
  const [failed, pending] = [messagesOf('failed').join('; '), messagesOf('pending').join('; ')];
  if (failed) return [raised('BundleUnpackFailed', 'BundleUnpackFailed', failed)];
  const isReady = bundles.every(({ status }) => status === 'ready');
  return isReady ? [] : [raised('BundleUnpacking', 'UnpackingInProgress', pending)];
}

/** Judges one group of a resolution. One with a deleted Subscription is left as it is. */
export function judgeGroup(view: NamespaceView, group: Group): Judgement | undefined {
  const members = group.subscriptions.flatMap(
    (name) => view.progress.find(({ subscription }) => subscription.metadata.name === name) ?? [],
  );
  const subscriptions = members.map(({ subscription }) => subscription);
  if (members.length === 0 || subscriptions.some(({ metadata }) => metadata.deletionTimestamp))
    return undefined;
  if (members.some((member) => isBusy(member, view.failingPlans))) {
    const verdictFor = (member: Progress) => ({
      conditions: keptConditions(member, ['UpgradeHeld']),
      provisional: true,
    });
    return { members, verdictFor };
  }
  if (!group.ok) return judgeFailure(view, members, group);

  const selections = group.install.filter(({ alreadyInstalled }) => !alreadyInstalled);
  const undoes = selections.length > 0 && selections.every((each) => undoesFailure(view, each));
  const manual =
    !undoes &&
    (group.install.some(({ rollback, jump }) => rollback || jump) ||
      subscriptions.some((each) => needsApproval(each, view.subscriptions)));
  const triggers = members.flatMap(({ subscription: { metadata }, installed }) => {
    const own = view.standings.get(metadata.name)?.policy.requireApprovalFor ?? [];
    return installed && !manual && own.length > 0 ? [[metadata.name, own] as const] : [];
  });
  const request = {
    namespace: view.namespace,
    subscriptions,
    installed: members.map(({ installed }) => installed),
    selections,
    manual,
    ...(triggers.length > 0 && { triggers: Object.fromEntries(triggers) }),
  };
  const verdictFor = ({ subscription: { metadata } }: Progress, planning: Planning): Verdict => {
    if (planning instanceof Error) {
      const failed = raised('BundleUnpackFailed', 'EnsureInstallPlanFailed', planning.message);
      return { conditions: [failed], error: planning };
    }
    const outcome = group.outcomes.find(({ subscription }) => subscription === metadata.name);
    const held = heldBackConditions(outcome).map((each) =>
      each.reason === 'Blocked' ? { ...each, message: `${each.message}${limitsOf(view)}` } : each,
    );
    const putOff = outcome?.heldBack?.cause === 'hold' && outcome.heldBack.operator.name;
    return { conditions: [...unpackConditions(planning), ...held], ...(putOff && { putOff }) };
  };
  return { members, request, verdictFor };
}
