import {
  accountsOf,
  apiServiceName,
  byName,
  deploymentsOf,
  isConditionTrue,
  keyOf,
  kinds,
  ownedApiServicesOf,
  permissionsOf,
  type ClusterServiceVersion,
  type CrdDescription,
  type GroupVersionKind,
  type PolicyRule,
  type RequirementStatus,
} from '@olm-ts/api';
import {
  checkKubeVersion,
  coversRule,
  rulesOf,
  type ClusterView,
  type Lineage,
} from '@olm-ts/installer';
import { recordedOwners } from '@olm-ts/installer/crd';
import { isOwnedBy, owningCsvs } from './ownership.ts';

function entry(
  { group, version, kind }: GroupVersionKind,
  name: string,
  status: string,
  message = '',
): RequirementStatus {
  return { group, version, kind, name, status, message };
}

/** What a CSV needs from the cluster and whether it is there, as `status.requirementStatus`. */
export function checkRequirements(
  csv: ClusterServiceVersion,
  lineage: Lineage,
  view: ClusterView,
): RequirementStatus[] {
  const { owned = [] } = csv.spec.customresourcedefinitions ?? {};
  const version = checkKubeVersion(csv, view.serverVersion);
  const verdict = version?.met ? 'Present' : 'PresentNotSatisfied';
  const deployments = deploymentsOf(csv).map(({ name }) => name);
  return [
    ...(version
      ? [entry(kinds.ClusterServiceVersion, csv.metadata.name, verdict, version.message)]
      : []),
    ...neededCrds(csv)
      .sort(byName)
      .map((crd) => crdRequirement(crd, owned.includes(crd) ? lineage.ancestors : [], csv, view)),
    ...(csv.spec.apiservicedefinitions?.required ?? []).map((api) => {
      const name = apiServiceName(api);
      const live = view.get(kinds.APIService, { name });
      return isConditionTrue(live?.status?.conditions, 'Available') && view.serves(api)
        ? { ...entry(kinds.APIService, name, 'Present'), uuid: live?.metadata.uid }
        : entry(kinds.APIService, name, 'NotPresent');
    }),
    ...ownedApiServicesOf(csv).map((api) => {
      const found = deployments.includes(api.deploymentName ?? '');
      const status = found ? 'DeploymentFound' : 'DeploymentNotFound';
      return entry(kinds.APIService, apiServiceName(api), status);
    }),
    ...(csv.spec.nativeAPIs ?? []).map((api) =>
      view.serves(api)
        ? entry(api, apiServiceName(api), 'Present', 'Native API exists')
        : entry(api, apiServiceName(api), 'NotPresent', 'Native API does not exist'),
    ),
    ...accountsOf(csv).map((name) => accountRequirement(name, csv, view)),
  ];
}

/** Whether an entry of `status.requirementStatus` lets the install go on. */
export function isMet({ status }: RequirementStatus): boolean {
  return status === 'Present' || status === 'DeploymentFound';
}

/** A CSV is held to the last entry that it has for each CRD. */
export function neededCrds({ spec }: ClusterServiceVersion): CrdDescription[] {
  const { owned = [], required = [] } = spec.customresourcedefinitions ?? {};
  return [...new Map([...required, ...owned].map((crd) => [crd.name, crd])).values()];
}

/** The names of the CRDs and APIServices that a CSV owns or requires. */
export function apiNamesOf(csv: ClusterServiceVersion): string[] {
  const { owned = [], required = [] } = csv.spec.apiservicedefinitions ?? {};
  return [
    ...neededCrds(csv).map(({ name }) => name),
    ...[...owned, ...required].map(apiServiceName),
  ];
}

/** The APIs about which `view.serves` will be asked. One whose APIService is down is not served. */
export function apisToDiscover(
  { spec }: ClusterServiceVersion,
  view: Pick<ClusterView, 'get'>,
): GroupVersionKind[] {
  const { owned = [], required = [] } = spec.apiservicedefinitions ?? {};
  const available = [...owned, ...required].filter((api) => {
    const live = view.get(kinds.APIService, { name: apiServiceName(api) });
    return isConditionTrue(live?.status?.conditions, 'Available');
  });
  return [...(spec.nativeAPIs ?? []), ...available];
}

function crdRequirement(
  { name, version }: CrdDescription,
  ancestors: readonly ClusterServiceVersion[],
  csv: ClusterServiceVersion,
  view: ClusterView,
): RequirementStatus {
  const result = (status: string, message: string) =>
    entry(kinds.CustomResourceDefinition, name, status, message);
  const crd = view.get(kinds.CustomResourceDefinition, { name });
  if (!crd) return result('NotPresent', 'CRD is not present');

  // During an upgrade, the CRD may still be the one that came with an earlier version.
  const alongside = recordedOwners(crd).map(keyOf);
  const others = ancestors.filter(({ metadata }) => alongside.includes(keyOf(metadata)));
  if (others.length > 0 && !alongside.includes(keyOf(csv.metadata))) {
    const names = others.map(({ metadata }) => metadata.name).join(', ');
    return result('PresentNotSatisfied', `CRD installed alongside other CSV(s): ${names}`);
  }

  if (!crd.spec.versions.some((each) => each.name === version && each.served)) {
    return result('NotPresent', 'CRD version not served');
  }
  const holds = (type: string) => isConditionTrue(crd.status?.conditions, type);
  if (!holds('Established') || !holds('NamesAccepted')) {
    const message = 'CRD is present but the Established condition is False (not available)';
    return result('PresentNotAvailable', message);
  }
  const present = result('Present', 'CRD is present and Established condition is true');
  return { ...present, uuid: crd.metadata.uid };
}

function accountRequirement(
  name: string,
  csv: ClusterServiceVersion,
  view: ClusterView,
): RequirementStatus {
  const { namespace } = csv.metadata;
  const result = (status: string, message?: string) =>
    entry(kinds.ServiceAccount, name, status, message);
  const account = view.account({ name, namespace });
  if (!account) return result('NotPresent', 'Service account does not exist');
  const references = { ...account, metadata: { ...account.metadata, labels: {} } };
  if (owningCsvs(references.metadata).length > 0 && !isOwnedBy(references, csv.metadata)) {
    const message = 'Service account is owned by another ClusterServiceVersion';
    return result('PresentNotSatisfied', message);
  }

  const dependents = permissionsOf(csv)
    .filter(({ serviceAccountName }) => serviceAccountName === name)
    .flatMap(({ scope, rules }) => {
      const where = scope === 'cluster' ? undefined : namespace;
      const held = rulesOf({ name, namespace }, where, view.rbac);
      return rules.map((rule) => ({
        group: kinds.Role.group,
        version: kinds.Role.version,
        kind: 'PolicyRule',
        status: coversRule(held, rule) ? 'Satisfied' : 'NotSatisfied',
        message: `${scope} rule:${ruleAsJson(rule)}`,
      }));
    });
  if (dependents.length === 0) return result('Present');
  const summary = dependents.every(({ status }) => status === 'Satisfied')
    ? result('Present')
    : result('PresentNotSatisfied', 'Policy rule not satisfied for service account');
  return { ...summary, dependents };
}

function ruleAsJson(rule: PolicyRule): string {
  const fields = ['verbs', 'apiGroups', 'resources', 'resourceNames', 'nonResourceURLs'];
  return JSON.stringify(rule, fields);
}
