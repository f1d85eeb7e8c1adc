import {
  kinds,
  ownedApiServicesOf,
  type ClusterServiceVersion,
  type CsvStatus,
  type InstallPlan,
  type RequirementStatus,
} from '@olm-ts/api';
import {
  checkCsv,
  healthOf,
  mayAdopt,
  planComponents,
  serversOf,
  type ClusterView,
  type Component,
  type Components,
  type Install,
} from '@olm-ts/installer';
import { owesPodInputs } from '../plan/object-set.ts';
import { isRunning } from '../plan/plan-state.ts';
import type { CsvInstall } from './install.ts';
import { installDeadline, type CsvFacts } from './next-phase.ts';
import { mayHoldBack, upgradeBlocker } from './operator-condition.ts';
import { crdConflict, isOwnedBy, owningCsvs } from './ownership.ts';
import { checkRequirements, isMet } from './requirements.ts';

/** What `assessCsv` found. */
export interface Assessment extends CsvFacts {
  readonly requirements: RequirementStatus[];
  /** Absent when `problem` is set: nothing should be built from such a CSV. */
  readonly components?: Components | undefined;
}

/** Gathers what `nextTransition` needs to know about a CSV. */
export function assessCsv(install: CsvInstall, view: ClusterView, now: Date): Assessment {
  const { csv, lineage, group, config } = install;
  const { namespace } = csv.metadata;
  const [problem] = checkCsv(csv, { config });
  const requirements = checkRequirements(csv, lineage, view);
  const components = problem ? undefined : planComponents(install, view);
  const [rotateAt] = serversOf(csv)
    .flatMap(({ secretName: name }) => view.certificate({ name, namespace })?.rotateAt ?? [])
    .sort((a, b) => a.getTime() - b.getTime());
  // Once its pods have started, a hold could only keep it half installed.
  const hasTakenOver = components?.workloads.some(
    ({ live }) => live && isOwnedBy(live, csv.metadata),
  );
  // Kubernetes reads the largest 32-bit number as "no deadline", which would keep a fix out for good.
  const deadlines = (components?.workloads ?? [])
    .map(({ desired }) => desired.spec?.progressDeadlineSeconds ?? 0)
    .filter((seconds) => seconds < 2 ** 31 - 1);
  return {
    now,
    lineage,
    problem,
    requirements,
    components,
    rotateAt,
    progressDeadlineSeconds: Math.max(0, ...deadlines),
    requirementsMet: requirements.every(isMet),
    missingAccount: group?.status?.serviceAccountRef ? undefined : group?.spec?.serviceAccountName,
    upgradeBlocker: (hasTakenOver ? [] : mayHoldBack(csv, lineage))
      .map(({ metadata }) => upgradeBlocker(view.get(kinds.OperatorCondition, metadata)))
      .find(Boolean),
    conflict:
      crdConflict(csv, lineage) ?? (components && objectConflict(install, allOf(components))),
    health: components
      ? healthOf(install, components, view)
      : { state: 'missing', message: 'nothing is installed' },
  };
}

function allOf({ workloads, registrations, supports }: Components): Component[] {
  return [...workloads, ...registrations, ...supports];
}

/** Names an object that a CSV needs and may not write over. */
export function objectConflict(
  install: Install,
  needed: readonly Pick<Component, 'live'>[],
): string | undefined {
  const taken = needed.find(({ live }) => live && !mayAdopt(install, live))?.live;
  if (!taken) return undefined;
  const [owner] = owningCsvs(taken.metadata);
  return (
    `${taken.kind} ${taken.metadata.name} already exists and belongs to ` +
    `${owner ? `csv ${owner.namespace}/${owner.name}` : 'something else'}. Remove one of the two.`
  );
}

/**
 * A plan creates the CSV before its accounts and RBAC, which are not worth reporting as missing,
 * and before the settings that its pods read when they start.
 */
export function awaitsItsPlan(
  { metadata: { name }, status }: ClusterServiceVersion,
  { requirementsMet }: Assessment,
  plans: readonly InstallPlan[],
): boolean {
  if (status?.phase) return false;
  return plans
    .filter((plan) => isRunning(plan) && plan.spec.clusterServiceVersionNames.includes(name))
    .some((plan) => !requirementsMet || owesPodInputs(plan, name));
}

/** Whether a CSV lacks an account or a right that someone other than OLM may have given it. */
export function needsForeignRbac({ requirements, lineage }: Assessment): boolean {
  const lacksRights = requirements.some(
    (each) => each.kind === kinds.ServiceAccount.kind && !isMet(each),
  );
  return lacksRights && lineage.descendants.length === 0;
}

/** Whether a CSV can go on only after a change to one of the CRDs that it names. */
export function awaitsOnlyCrds({ phase }: CsvStatus, { requirements }: Assessment): boolean {
  const unmet = requirements.filter((each) => !isMet(each));
  const isCrd = ({ kind }: RequirementStatus) => kind === kinds.CustomResourceDefinition.kind;
  return phase === 'Pending' && unmet.length > 0 && unmet.every(isCrd);
}

/** Whether a CSV is installed and whole, so that edits are reverted with no change of phase. */
export function needsOnlyRepairs(
  { phase, reason }: CsvStatus,
  { health, lineage }: Assessment,
): boolean {
  const installed =
    phase === 'Installing' || phase === 'Succeeded' || reason === 'InstallCheckFailed';
  const whole = ['healthy', 'rolling', 'unavailable', 'stalled'].includes(health.state);
  return installed && whole && lineage.descendants.length === 0;
}

/** Discovery and the server's version cannot be watched. */
const DISCOVERY_INTERVAL_MS = 5000;
const WATCHED: string[] = [kinds.CustomResourceDefinition.kind, kinds.ServiceAccount.kind];

/** When a CSV may move although nothing that can be watched has changed. */
export function recheckAt(
  csv: ClusterServiceVersion,
  status: CsvStatus,
  assessment: Assessment,
): Date | undefined {
  const { now, health, rotateAt, requirements } = assessment;
  const unavailable = health.state === 'unavailable';
  const awaitsDiscovery =
    requirements.some((each) => !isMet(each) && !WATCHED.includes(each.kind)) ||
    (unavailable && ownedApiServicesOf(csv).length > 0);
  const times = [
    rotateAt,
    status.phase === 'Installing' ? installDeadline(status, assessment) : undefined,
    awaitsDiscovery ? new Date(now.getTime() + DISCOVERY_INTERVAL_MS) : undefined,
  ].flatMap((time) => (time && time > now ? time.getTime() : []));
  return times.length > 0 ? new Date(Math.min(...times)) : undefined;
}
