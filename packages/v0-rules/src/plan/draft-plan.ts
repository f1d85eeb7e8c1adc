import {
  ANNOTATIONS,
  isDnsSubdomain,
  kinds,
  MANAGED,
  ownerReferenceTo,
  typeMeta,
  type InstallPlan,
  type InstallPlanStatus,
  type Subscription,
  type UpgradePolicy,
} from '@olm-ts/api';
import { componentLabels } from '@olm-ts/installer';
import { boundedName, contentHash } from '@olm-ts/naming';
import type { Selection } from '@olm-ts/resolver';
import { bundleSteps, stepFor, type StoredContent } from './steps.ts';

/** What a plan remembers of the resolution that it came from. */
const RECORD = {
  /** Equal for plans that install the same content for the same Subscriptions. */
  content: 'olm.plan-content',
  /** Changes when one of the Subscriptions is edited, or its CSV comes or goes. */
  requests: 'olm.plan-requests',
  /** The CSV that each Subscription moves to: `subscription=csv,…`. */
  targets: 'olm.plan-targets',
  /** The CSVs that are older than those they replace. */
  rollbacks: 'olm.plan-rollbacks',
  /** The CSVs, oldest first, that would have come before its own had their plans not been refused. */
  bypasses: ANNOTATIONS.planBypasses,
  /** What each Subscription's upgrade was judged for: `subscription=trigger,…`. */
  triggers: 'olm.plan-triggers',
  /** Why the upgrade policy made the plan Manual. */
  approvalReasons: 'olm.plan-approval-reasons',
} as const;

type Triggers = NonNullable<UpgradePolicy['requireApprovalFor']>;

/** What one plan is to install, and for whom. */
export interface PlanRequest {
  readonly namespace: string;
  /** One group of Subscriptions, as the resolver tied them. */
  readonly subscriptions: readonly Subscription[];
  /** The CSV that each of them has now. */
  readonly installed: readonly (string | undefined)[];
  readonly selections: readonly Selection[];
  readonly manual: boolean;
  /** By Subscription, what would make an upgrade Manual. Unset if nothing would. */
  readonly triggers?: Readonly<Record<string, Triggers>> | undefined;
}

/** What a selection is to be judged for. A new dependency counts as part of the upgrades. */
export function triggersFor(
  { selections, triggers = {} }: PlanRequest,
  selection: Selection,
): Triggers {
  const judged = selection.subscriptions.length > 0 ? [selection] : selections;
  const names = judged.flatMap((each) =>
    each.replaces && !each.rollback ? each.subscriptions : [],
  );
  return Object.entries(triggers).flatMap(([name, own]) => (names.includes(name) ? own : []));
}

export function requestsHash({ subscriptions, installed, manual, triggers }: PlanRequest): string {
  const specs = subscriptions.map(({ metadata, spec }) => ({
    ...spec,
    config: undefined,
    upgradePolicy: undefined,
    uid: metadata.uid,
  }));
  return contentHash({ specs, installed, manual, triggers });
}

/** `stored` names the stored bundle of each selection, and so its digest. */
export function planContentHash(
  { subscriptions, selections, manual, triggers }: PlanRequest,
  stored: readonly object[],
): string {
  return contentHash({
    subscriptions: subscriptions.map(({ metadata }) => metadata.uid),
    selections: selections.map(({ name, replaces, channel, catalog, bypasses }) => ({
      ...(bypasses && { bypasses }),
      name,
      replaces,
      channel,
      catalog,
    })),
    stored,
    manual,
    triggers,
  });
}

/** What `draftPlan` recorded. A plan that another OLM or a person made has none of it. */
export function recordOf({ metadata: { annotations = {} } }: InstallPlan) {
  const pairs = (annotations[RECORD.targets] ?? '')
    .split(',')
    .map((pair) => pair.split('=') as [string, string]);
  return {
    content: annotations[RECORD.content],
    requests: annotations[RECORD.requests],
    targets: new Map(pairs),
    rollbacks: annotations[RECORD.rollbacks]?.split(',') ?? [],
    bypasses: annotations[RECORD.bypasses]?.split(',') ?? [],
    approvalReasons: annotations[RECORD.approvalReasons],
  };
}

const triggerPairs = (triggers: PlanRequest['triggers'] = {}) =>
  Object.entries(triggers).flatMap(([name, own]) => own.map((each) => `${name}=${each}`));

/** Whether a plan is a person's to approve, or was judged for these triggers of a Subscription. */
export function isReviewedFor(
  plan: InstallPlan,
  subscription: string,
  triggers: Triggers,
): boolean {
  const judged = plan.metadata.annotations?.[RECORD.triggers]?.split(',') ?? [];
  const wanted = triggerPairs({ [subscription]: triggers });
  return plan.spec.approval === 'Manual' || wanted.every((pair) => judged.includes(pair));
}

function dependencySubscription(
  selection: Selection,
  namespace: string,
  planName: string,
): Subscription {
  const { package: name, channel, catalog } = selection;
  const wanted = `${name}-${channel}-${catalog.name}-${catalog.namespace}`;
  return {
    ...typeMeta(kinds.Subscription),
    metadata: {
      name: isDnsSubdomain(wanted) ? wanted : boundedName([wanted]),
      namespace,
      labels: MANAGED,
      annotations: { [ANNOTATIONS.generatedBy]: planName },
    },
    spec: {
      name,
      channel,
      source: catalog.name,
      sourceNamespace: catalog.namespace,
      startingCSV: selection.name,
      installPlanApproval: 'Automatic',
    },
  };
}

function targetPairs({ subscriptions, selections }: PlanRequest): string[] {
  const moving = selections.flatMap(({ name, subscriptions }) =>
    subscriptions.map((each) => `${each}=${name}`),
  );
  // A plan that only adds a missing dependency is still theirs to wait for.
  return moving.length > 0 ? moving : subscriptions.map(({ metadata }) => `${metadata.name}=`);
}

/** A new plan, named so that drafting it again after a crash finds it. `contents` follows `selections`. */
export function draftPlan(
  request: PlanRequest,
  contents: readonly Omit<StoredContent, 'catalog'>[],
  generation: number,
  approvalReasons = '',
): InstallPlan & { status: InstallPlanStatus } {
  const { namespace, subscriptions, selections } = request;
  const manual = request.manual || approvalReasons !== '';
  const chunks = contents.map(({ stored }) => stored);
  const content = planContentHash(request, chunks);
  const name = `install-${contentHash([content, generation]).slice(0, 10)}`;
  const steps = selections.flatMap((selection, index) => {
    const { catalog, entry, replaces = entry.replaces ?? '' } = selection;
    const stored = contents[index];
    if (!stored) return [];
    const own = bundleSteps(
      { ...stored, catalog },
      { namespace, replaces, properties: entry.properties },
    );
    if (selection.subscriptions.length > 0) return own;
    const dependency = dependencySubscription(selection, namespace, name);
    return [...own, stepFor(dependency, selection.name, catalog)];
  });
  const rollbacks = selections.filter(({ rollback }) => rollback).map((each) => each.name);
  const bypasses = selections.flatMap((each) => each.bypasses ?? []);
  return {
    ...typeMeta(kinds.InstallPlan),
    metadata: {
      name,
      namespace,
      ownerReferences: subscriptions.map(ownerReferenceTo),
      // Adding these later would conflict with the write that records the plan's progress.
      labels: Object.fromEntries(
        selections.flatMap((each) => Object.entries(componentLabels(each.package, namespace))),
      ),
      annotations: {
        [RECORD.content]: content,
        [RECORD.requests]: requestsHash(request),
        [RECORD.targets]: targetPairs(request).join(','),
        ...(rollbacks.length > 0 && { [RECORD.rollbacks]: rollbacks.join(',') }),
        ...(bypasses.length > 0 && { [RECORD.bypasses]: bypasses.join(',') }),
        ...(request.triggers && { [RECORD.triggers]: triggerPairs(request.triggers).join(',') }),
        ...(approvalReasons && { [RECORD.approvalReasons]: approvalReasons }),
      },
    },
    spec: {
      clusterServiceVersionNames: selections.map((each) => each.name),
      approval: manual ? 'Manual' : 'Automatic',
      approved: !manual,
      generation,
    },
    status: {
      phase: manual ? 'RequiresApproval' : 'Installing',
      catalogSources: [...new Set(selections.map(({ catalog }) => catalog.name))],
      plan: steps,
    },
  };
}
