import {
  datedConditions,
  findCondition,
  gvkOf,
  type ClusterExtension,
  type Condition,
} from '@olm-ts/api';
import { describeSkipped, type Health } from '@olm-ts/installer';
import { signatureCondition } from './catalog-status.ts';
import { deprecationConditions, DEPRECATION_TYPES, type Undated } from './deprecations.ts';
import { policyConditions, type PolicyFacts } from './policy.ts';
import type { ExtensionRecord, ObjectRef } from './record.ts';
import type { Setback } from './setback.ts';
import {
  installedBundle,
  isReleaseOf,
  isWantedVersion,
  type ObservedCatalog,
  type Target,
} from './target.ts';

type Status = NonNullable<ClusterExtension['status']>;

/** The longest message that Kubernetes' standard condition takes. */
const MAX_MESSAGE = 32_768;
/** YAML for OLM v1.11, which ignores the field, may name an account that has gone. */
const WITHOUT_ACCOUNT = "Without spec.serviceAccount, it is installed with OLM's own rights.";

/** What became of the objects of the record's current release. */
export interface Upkeep {
  readonly health: Health;
  /** Why the API server admits no pod of one of its Deployments. */
  readonly podRefusal?: string | undefined;
  /** Add-ons and optional objects whose kind the cluster does not serve. */
  readonly skipped: readonly ObjectRef[];
}

/** What one pass over an extension found. */
export interface ExtensionFacts {
  readonly record: ExtensionRecord | undefined;
  readonly catalogs: readonly ObservedCatalog[];
  readonly target: Target;
  readonly setback: Setback | undefined;
  /** Undefined unless all of the current release is written. */
  readonly upkeep: Upkeep | undefined;
  readonly policy?: PolicyFacts | undefined;
}

const condition = (type: string, holds: boolean, reason: string, message: string): Undated => ({
  type,
  status: holds ? 'True' : 'False',
  reason,
  message: message.slice(0, MAX_MESSAGE),
});

/** When a release that has yet to run counts as failed, in epoch milliseconds. */
export function progressDeadline({ spec }: ClusterExtension, record: ExtensionRecord | undefined) {
  const minutes = spec.progressDeadlineMinutes;
  if (!minutes || !record || record.current.hasRun) return undefined;
  return Date.parse(record.current.since) + minutes * 60_000;
}

function progressing(extension: ClusterExtension, facts: ExtensionFacts, now: Date): Undated {
  const { setback, record, upkeep } = facts;
  if (setback) {
    const { progress, message } = setback;
    return condition('Progressing', progress === 'Retrying', progress, message);
  }
  const isLate = (progressDeadline(extension, record) ?? Infinity) <= now.getTime();
  if (!isLate || upkeep?.health.state === 'healthy')
    return condition('Progressing', true, 'Succeeded', 'Desired state reached');
  const message = `Revision has not rolled out for ${extension.spec.progressDeadlineMinutes} minute(s). The Ready condition has the cause.`;
  return condition('Progressing', false, 'ProgressDeadlineExceeded', message);
}

function ready(extension: ClusterExtension, facts: ExtensionFacts): Undated {
  const { setback, record, upkeep, target } = facts;
  const not = (reason: string, message: string) => condition('Ready', false, reason, message);
  const held = facts.policy?.held;
  // A catalog that is away or has dropped the version takes nothing from an operator that runs.
  const isAsAsked =
    record &&
    isWantedVersion(extension, record.current.version) &&
    (target.kind !== 'offer' || !!held || isReleaseOf(record.current, target.entry));
  const isHarmless =
    isAsAsked &&
    'setback' in target &&
    setback === target.setback &&
    setback.reason !== 'PackageNotAllowed';
  if (setback && !isHarmless) {
    const { reason, message } = setback;
    const isLimited = reason === 'PermissionDenied' && extension.spec.serviceAccount?.name;
    const remedy = setback.remedy ?? (isLimited && WITHOUT_ACCOUNT);
    return not(reason, remedy ? `${message.replace(/\.$/, '')}. ${remedy}` : message);
  }
  if (!record || !upkeep) return not('Installing', 'Its objects are being written.');
  const { name } = record.current;
  const { health } = upkeep;
  if (health.state === 'healthy') {
    if (held && !isAsAsked) return not(held.reason, held.message);
    return isAsAsked
      ? condition('Ready', true, 'Running', `${name} is running.`)
      : not('Upgrading', `${name} is running, and a later version is next.`);
  }
  const refusal = upkeep.podRefusal ? `Its pods are refused: ${upkeep.podRefusal}. ` : '';
  const look = `${refusal}See "kubectl -n ${record.namespace} get deployments,pods".`;
  if (health.state === 'stalled') return not('RolloutFailed', `${health.message}. ${look}`);
  // The words stay the same through a rollout, whose every step would otherwise cost a write.
  const { reason } = findCondition(extension.status?.conditions, 'Ready') ?? {};
  const isNew = record.previous.length > 0 || !['Running', 'Unavailable'].includes(reason ?? '');
  return not(isNew ? 'RollingOut' : 'Unavailable', `Waiting for the pods of ${name}. ${look}`);
}

/** An extension's status after a pass. A settled extension gets the one that it has. */
export function extensionStatus(
  extension: ClusterExtension,
  facts: ExtensionFacts,
  now: Date,
): Status {
  const { record, target, upkeep, catalogs, setback, policy } = facts;
  const before = extension.status?.conditions;
  const current = upkeep && record?.current;
  const bundle = current
    ? { name: current.name, version: current.version }
    : installedBundle(extension, record);
  const { generation: observedGeneration } = extension.metadata;

  const earlier = findCondition(before, 'Installed');
  const done = `Installed bundle ${current?.image ?? bundle?.name} successfully`;
  const installed = bundle
    ? condition('Installed', true, 'Succeeded', !current && earlier ? earlier.message : done)
    : condition('Installed', false, setback ? 'Failed' : 'Absent', 'No bundle installed');
  const from = target.kind === 'offer' ? target.from.source.metadata.name : record?.current.catalog;
  const skipped = upkeep?.skipped.map((each) => ({ ...gvkOf(each), name: each.name })) ?? [];
  const { signedBy } = record?.current ?? {};
  const wanted = [
    ...deprecationConditions(extension, bundle, catalogs, from),
    installed,
    progressing(extension, facts, now),
    ready(extension, facts),
    ...(policy ? policyConditions(extension, policy, record, target) : []),
    ...(signedBy ? [signatureCondition({ reason: 'Signed', message: signedBy })] : []),
    ...(skipped.length > 0
      ? [condition('AddOnsSkipped', true, 'MissingApi', describeSkipped(skipped))]
      : []),
  ].map((each) => ({ ...each, observedGeneration }));

  // After a restart the catalogs are read again, and what they said before still holds meanwhile.
  const fromCatalogs = new Set(['Progressing', ...DEPRECATION_TYPES]);
  const standing = (each: Undated): Undated | Condition => {
    const old = findCondition(before, each.type);
    const waits = target.kind === 'loading' && setback === target.setback;
    const isCarried = fromCatalogs.has(each.type) || (each.type === 'Ready' && isWaiting(old));
    return waits && isCarried && old && old.observedGeneration === observedGeneration ? old : each;
  };
  return {
    ...extension.status,
    install: bundle && { bundle },
    failedVersions: policy?.failedVersions.length ? [...policy.failedVersions] : undefined,
    conditions: datedConditions(wanted.map(standing), before, now),
  };
}

/** Whether a Ready condition tells of a setback, and not of how the pods are doing. */
function isWaiting(ready: Condition | undefined): boolean {
  return !['Running', 'RollingOut', 'Unavailable', 'RolloutFailed'].includes(ready?.reason ?? '');
}
