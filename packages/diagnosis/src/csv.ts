import { LABELS, type ClusterServiceVersion, type RequirementStatus } from '@olm-ts/api';
import { about, type Diagnosis, type Finding, type Stage, type Workloads } from './diagnosis.ts';
import { classify, WRITE_FAILURES } from './known-failures.ts';
import { diagnoseDeployment } from './workloads.ts';

const GROUP_REMEDIES: Record<string, string> = {
  UnsupportedOperatorGroup:
    "Change the OperatorGroup's targets to an install mode that the operator supports, or use another namespace.",
  NoTargetNamespaces: "Label a namespace to match the OperatorGroup's selector, or change it.",
  InterOperatorGroupOwnerConflict:
    'Uninstall the other operator that provides these APIs, or make the two groups serve different namespaces.',
  CannotModifyStaticOperatorGroupProvidedAPIs:
    "List the operator's APIs in the group's olm.providedAPIs annotation, or unset staticProvidedAPIs.",
};

export const AWAIT_UPGRADEABLE =
  'Wait for the running operator to allow the upgrade, or override Upgradeable in its OperatorCondition.';

const SPEC_REMEDIES: Record<string, string> = {
  InvalidInstallModes: 'List each install mode once in the CSV.',
  InvalidInstallStrategy: 'Correct spec.install in the CSV.',
  InvalidWebhookDescription: 'Correct spec.webhookdefinitions in the CSV.',
  OwnerConflict: 'Uninstall the other operator that owns this API, or use another namespace.',
  OperatorConditionNotUpgradeable: AWAIT_UPGRADEABLE,
};

/** Why a CSV has not Succeeded. */
export function diagnoseCsv(csv: ClusterServiceVersion, observed: Workloads): Diagnosis {
  const { phase, reason = '', message } = csv.status ?? {};
  const cause = message ?? 'OLM has not looked at it yet';
  const stated = (stage: Stage, remedy: string) =>
    about(stage, csv, { reason, cause, remedy, certain: phase === 'Failed' });

  if (GROUP_REMEDIES[reason]) return stated('operator group', GROUP_REMEDIES[reason]);
  if (SPEC_REMEDIES[reason]) return stated('requirements', SPEC_REMEDIES[reason]);
  if (reason === 'RequirementsNotMet') return about('requirements', csv, unmetRequirements(csv));
  if (reason.startsWith('InstallComponentFailed')) {
    return about('rollout', csv, {
      reason: 'InstallComponentFailed',
      remedy: 'OLM keeps trying. If this lasts, remove the cause.',
      certain: false,
      ...classify(cause, WRITE_FAILURES),
      cause,
    });
  }

  const rollouts = (observed.deployments ?? [])
    .filter(({ metadata }) => metadata.labels?.[LABELS.owner] === csv.metadata.name)
    .flatMap((deployment) => diagnoseDeployment('rollout', deployment, observed) ?? []);
  return (
    rollouts.find(({ certain }) => certain) ??
    rollouts[0] ??
    about(phase === undefined || phase === 'Pending' ? 'requirements' : 'rollout', csv, {
      // OLM's own reason for a CSV that has only begun to roll out reads as success.
      reason: reason === '' || reason === 'InstallSucceeded' ? 'Installing' : reason,
      cause,
      remedy: `If this lasts, look at the pods and events in namespace ${csv.metadata.namespace}.`,
      certain: reason === 'InstallCheckFailed',
    })
  );
}

function unmetRequirements(csv: ClusterServiceVersion): Finding {
  const unmet = (csv.status?.requirementStatus ?? []).filter(
    ({ status }) => status !== 'Present' && status !== 'DeploymentFound',
  );
  const cause = unmet.map(describeRequirement).join('; ') || 'A requirement is not met';
  const { owned = [] } = csv.spec.customresourcedefinitions ?? {};

  if (unmet.some(({ kind }) => kind === 'ClusterServiceVersion')) {
    const remedy = 'Upgrade the cluster, or install an older version of the operator.';
    return { reason: 'KubernetesTooOld', cause, remedy, certain: true };
  }
  const foreign = unmet.filter(
    ({ kind, name, status }) =>
      status === 'NotPresent' &&
      kind !== 'ServiceAccount' &&
      !owned.some((crd) => crd.name === name),
  );
  if (foreign.length > 0) {
    // A dependency may still be bringing up its CRD or APIService; nothing brings a native API.
    const certain = foreign.some(
      ({ kind }) => !/^(?:CustomResourceDefinition|APIService)$/.test(kind),
    );
    return { reason: 'MissingApi', cause, remedy: 'Install what provides that API.', certain };
  }
  const remedy = "If this lasts, create what is missing; the operator's InstallPlan normally does.";
  return { reason: 'RequirementsNotMet', cause, remedy, certain: false };
}

function describeRequirement(requirement: RequirementStatus): string {
  const { kind, name, status, message, dependents } = requirement;
  const rules = dependents?.filter((rule) => rule.status !== 'Satisfied') ?? [];
  if (rules.length > 0) {
    const more = rules.length > 1 ? ` and ${rules.length - 1} more` : '';
    return `${kind} ${name} lacks ${rules[0]?.message}${more}`;
  }
  return `${kind} ${name}: ${message || status}`;
}
