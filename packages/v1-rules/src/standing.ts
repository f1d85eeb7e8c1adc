// Where an extension stands, for people. It reads what upstream's OLM v1 reports too, and what
// this one adds where that is there.
import { findCondition, V1_LABELS, type ClusterExtension, type Deployment } from '@olm-ts/api';
import { diagnoseDeployment, type Diagnosis, type Stage, type Workloads } from '@olm-ts/diagnosis';
import { APPROVED_VERSION } from './policy.ts';

const STAGES: Record<string, Stage> = {
  CatalogUnavailable: 'catalog',
  ResolutionFailed: 'resolution',
  Unpacking: 'unpacking',
  UnpackFailed: 'unpacking',
  RequiresApproval: 'approval',
};
const ROLLOUT = ['Installing', 'Upgrading', 'RollingOut', 'RolloutFailed', 'Unavailable'];
/** The reasons that end by themselves. */
const PASSING = ['Installing', 'Upgrading', 'RollingOut', 'Unavailable', 'Unpacking', 'Pending'];
const NOTICES = ['UpgradeHeld', 'Deprecated', 'AddOnsSkipped'] as const;

function diagnose(
  { kind, metadata, status }: ClusterExtension,
  own: readonly Deployment[],
  workloads: Workloads,
): Diagnosis | undefined {
  const [installed, progressing, ready] = ['Installed', 'Progressing', 'Ready'].map((type) =>
    findCondition(status?.conditions, type),
  );
  const isUnserved = (each: Deployment) => each.spec?.replicas && !each.status?.availableReplicas;
  const failure = [
    ready?.status === 'False' && ready,
    progressing && !['Succeeded', 'RollingOut'].includes(progressing.reason ?? '') && progressing,
    installed?.status !== 'True' &&
      (installed ?? { reason: 'Pending', message: 'No OLM has installed it yet.' }),
    own.some(isUnserved) && { reason: 'Unavailable', message: 'It has no available pod.' },
  ].find(Boolean);
  if (!failure) return undefined;
  const { reason = 'Unknown', message: cause = '' } = failure;
  const isRollout = ROLLOUT.includes(reason);
  const [exact] = own.flatMap((each) => diagnoseDeployment('rollout', each, workloads) ?? []);
  if (isRollout && exact) return exact;
  const stage = STAGES[reason] ?? (isRollout ? 'rollout' : 'requirements');
  // Its conditions have the way out in their message.
  const object = { kind, name: metadata.name };
  return { stage, reason, object, cause, remedy: '', certain: !PASSING.includes(reason) };
}

/** The upgrade that an extension's policy holds back. Its `version` is known if it needs approval. */
function heldOf({ status }: ClusterExtension) {
  const held = findCondition(status?.conditions, 'UpgradeHeld');
  const message = held?.status === 'True' ? (held.message ?? '') : '';
  const [, name] = /^(\S+) waits /.exec(message) ?? [];
  const [, version] = message.split(`${APPROVED_VERSION}=`);
  return name ? { name, version: version?.replace(/".*/s, '') } : undefined;
}

/** `workloads` may be those of any namespaces. */
export function standingOf(extension: ClusterExtension, workloads: Workloads = {}) {
  const { metadata, spec, status } = extension;
  const deployments = (workloads.deployments ?? []).filter(
    ({ metadata: { namespace, labels } }) =>
      namespace === spec.namespace && labels?.[V1_LABELS.ownerName] === metadata.name,
  );
  const diagnosis = diagnose(extension, deployments, workloads);
  const bundle = status?.install?.bundle;
  const serves = deployments.some((each) => each.status?.availableReplicas);
  return {
    bundle,
    deployments,
    diagnosis,
    isRunning: !!bundle && (!diagnosis || (serves && diagnosis.stage !== 'rollout')),
    held: heldOf(extension),
    notices: NOTICES.flatMap((type) => {
      const { status: holds, reason, message = '' } = findCondition(status?.conditions, type) ?? {};
      return holds === 'True' ? { type, reason, message } : [];
    }),
  };
}
