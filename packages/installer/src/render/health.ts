import {
  apiServiceName,
  findCondition,
  isConditionTrue,
  keyOf,
  kinds,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  type Deployment,
} from '@olm-ts/api';
import { crdStateOf, waitsFor } from '../crd/state.ts';
import type { ClusterView, Components, Install, Workload } from './install.ts';
import { serversOf } from './serving.ts';

type Rollout =
  | { readonly state: 'complete' }
  /** `rolling` is still available meanwhile; `stalled` is past its progress deadline. */
  | { readonly state: 'rolling' | 'unavailable' | 'stalled'; readonly message: string };

export function isAvailable(deployment: Deployment | undefined): boolean {
  return isConditionTrue(deployment?.status?.conditions, 'Available');
}

/** How far a Deployment has come with its current spec. The messages are OLM v0's. */
function rolloutOf(deployment: Deployment): Rollout {
  const { name, generation = 0 } = deployment.metadata;
  const { observedGeneration = 0, conditions, ...status } = deployment.status ?? {};
  const waiting = (cause: string): Rollout => ({
    // While it scales up, a Deployment counts as unavailable although its pods serve.
    state: isAvailable(deployment) || status.availableReplicas ? 'rolling' : 'unavailable',
    message: `waiting for deployment ${name} to become ready: ${cause}`,
  });

  if (observedGeneration < generation) {
    return waiting(`waiting for spec update of deployment "${name}" to be observed...`);
  }
  if (findCondition(conditions, 'Progressing')?.reason === 'ProgressDeadlineExceeded') {
    const cause = `deployment "${name}" exceeded its progress deadline`;
    return { state: 'stalled', message: `deployment ${name} not ready before timeout: ${cause}` };
  }
  const outdated = (status.replicas ?? 0) - (status.updatedReplicas ?? 0);
  if (outdated > 0) {
    return waiting(
      `deployment "${name}" waiting for ${outdated} outdated replica(s) to be terminated`,
    );
  }
  if (isAvailable(deployment)) {
    // Where `maxUnavailable` covers every replica, a Deployment is Available with no pod at work.
    const isIdle = status.replicas && !status.availableReplicas;
    return isIdle ? waiting(`deployment "${name}" has no available pod`) : { state: 'complete' };
  }
  const cause = findCondition(conditions, 'Available')?.message ?? 'missing condition "Available"';
  return waiting(`deployment "${name}" not available: ${cause}`);
}

/** How long an APIService may be away, as it is while its pods restart. */
const API_SERVICE_GRACE_MS = 5 * 60_000;

// Worst first. Drift comes before readiness, so that a fix reaches a Deployment that is stuck.
const STATES = [
  'api-missing',
  'uncertified',
  'missing',
  'stale',
  'stalled',
  'unavailable',
  'rolling',
] as const;

interface Ailment {
  readonly state: (typeof STATES)[number];
  readonly message: string;
}

/** How an install's objects are doing. */
export type Health =
  | { readonly state: 'healthy' }
  | (Ailment & {
      /** Until then, an operator that has been running is given time to come back. */
      readonly graceUntil?: Date | undefined;
    });

/** Whether a Deployment runs what is asked of it, and nothing else. */
export function isUpToDate({ live, drift }: Workload): boolean {
  return live !== undefined && drift !== 'stale' && rolloutOf(live).state === 'complete';
}

/** Whether only the install's own pods run, and all conversions lead to them. */
export function isRolledOut({ workloads, conversions }: Components): boolean {
  return conversions.length === 0 && workloads.every(isUpToDate);
}

/** The worst that can be said of an install's objects. */
export function healthOf(
  { csv, owner: { namespace } }: Install,
  { workloads, registrations }: Components,
  view: ClusterView,
): Health {
  const ailments: Ailment[] = [];
  const note = (state: Ailment['state'], message: string) => ailments.push({ state, message });

  for (const { secretName: name, servesApi } of serversOf(csv)) {
    if (view.certificate({ name, namespace })) continue;
    const message = `Secret ${keyOf({ name, namespace })} is missing or its certificate is invalid`;
    note(servesApi ? 'api-missing' : 'uncertified', message);
  }
  for (const { desired, live, drift } of workloads) {
    const { name } = desired.metadata;
    if (!live) note('missing', `missing deployment with name=${name}`);
    else if (drift === 'stale') note('stale', `deployment ${name} changed`);
    else {
      const rollout = rolloutOf(live);
      if (rollout.state !== 'complete') ailments.push(rollout);
    }
  }
  for (const { type, desired, live, deferred } of registrations) {
    if (live || deferred) continue;
    const message = `${type.kind} ${desired.metadata.name} is missing`;
    note(type === kinds.APIService ? 'api-missing' : 'missing', message);
  }

  for (const name of ownedCrdNamesOf(csv)) {
    const crd = view.get(kinds.CustomResourceDefinition, { name });
    if (!waitsFor(crd, { name: csv.metadata.name, namespace })) continue;
    const { kind, message = `moving the objects of ${name} to its new versions` } =
      crdStateOf(crd).obstacle ?? {};
    note(kind === 'LossyConversion' ? 'stalled' : 'rolling', message);
  }

  let graceUntil: Date | undefined;
  for (const api of ownedApiServicesOf(csv)) {
    const name = apiServiceName(api);
    const conditions = view.get(kinds.APIService, { name })?.status?.conditions;
    const { status, message, lastTransitionTime } = findCondition(conditions, 'Available') ?? {};
    if (status === 'True' && view.serves(api)) continue;
    const cause = status === 'True' ? `does not list kind ${api.kind}` : 'is not available';
    const detail = message ? `: ${message}` : '';
    note('unavailable', `APIServices not installed: ${name} ${cause}${detail}`);
    if (lastTransitionTime) {
      graceUntil = new Date(Date.parse(lastTransitionTime) + API_SERVICE_GRACE_MS);
    }
  }

  const [worst] = ailments.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
  return worst ? { ...worst, graceUntil } : { state: 'healthy' };
}
