import {
  deploymentsOf,
  isDnsLabel,
  isDnsSubdomain,
  isLabelKey,
  isLabelValue,
  isReachedByAll,
  kinds,
  recordOf,
  type ClusterServiceVersion,
  type KubeObject,
  type Manifest,
  type Property,
} from '@olm-ts/api';
import { apisOf, isCrd, type DefinedApi } from '../crds.ts';
import type { Report, Severity } from '../findings.ts';
import type { Sourced } from '../manifests.ts';
import { isOptional } from '../properties.ts';
import { describeUse, nativeApiUses, objectUses, type RemovedApiUse } from '../removed-apis.ts';

function checkMetadata(
  { object: { kind, metadata }, report }: Sourced<KubeObject>,
  severity: Severity,
): void {
  const { name, labels = {}, annotations = {} } = metadata;
  const legal = /Role(Binding)?$/.test(kind) ? !/[/%]|^\.\.?$/.test(name) : isDnsSubdomain(name);
  if (!legal && kind !== kinds.ClusterServiceVersion.kind)
    report(severity, `A ${kind} cannot be named "${name}". Use a-z, 0-9, "-" and ".".`);
  for (const [key, value] of Object.entries(labels)) {
    if (isLabelKey(key) && typeof value === 'string' && isLabelValue(value)) continue;
    report(severity, `${kind} ${name} has a label "${key}" that Kubernetes refuses. Correct it.`);
  }
  for (const [key, value] of Object.entries(annotations)) {
    if (isLabelKey(key.toLowerCase()) && typeof value === 'string') continue;
    report(
      severity,
      `${kind} ${name} has an annotation "${key}" that Kubernetes refuses. Correct it.`,
    );
  }
}

export function checkObjects(
  csv: Sourced<ClusterServiceVersion>,
  objects: readonly Sourced<Manifest>[],
): void {
  checkMetadata(csv, 'fatal');
  // Another object may be optional.
  for (const object of objects) checkMetadata(object, 'error');

  const deployments = deploymentsOf(csv.object);
  const accounts = new Set(deployments.map(({ spec }) => spec.template.spec?.serviceAccountName));
  for (const { object, report } of objects) {
    const { name } = object.metadata;
    if (object.kind !== kinds.ServiceAccount.kind || !accounts.has(name)) continue;
    report('error', `OLM creates ServiceAccount ${name} from the CSV. Remove this manifest.`);
  }
}

/** An API that even the oldest supported cluster lacks stops every install that needs it. */
export function checkServedApis(
  csv: Sourced<ClusterServiceVersion>,
  objects: readonly Sourced<Manifest>[],
  properties: readonly Property[],
): void {
  function refuse(uses: readonly RemovedApiUse[], report: Report) {
    for (const use of uses) if (isReachedByAll(use.removedIn)) report('error', describeUse(use));
  }
  refuse(nativeApiUses(csv.object), csv.report);
  for (const { object, report } of objects) {
    if (!isOptional(object, properties)) refuse(objectUses(object), report);
  }
}

const keyOfApi = ({ kind, version, name }: Omit<DefinedApi, 'group'>) =>
  `${name} (${kind}, ${version})`;

/** The rules of Kubernetes' own CRD validation that do not concern the schema. */
function crdProblems(crd: Manifest): string[] {
  const { scope, versions } = recordOf(crd.spec);
  const apis = apisOf(crd);
  const [api] = apis;
  if (!api) return ['list a version in spec.versions'];
  const stored = Array.isArray(versions) ? versions.filter((v) => recordOf(v).storage) : undefined;
  const isCurrent = crd.apiVersion === kinds.CustomResourceDefinition.apiVersion;
  const rules = {
    [`be named ${api.name}`]: crd.metadata.name === api.name,
    'have a domain with a dot in spec.group': isDnsSubdomain(api.group) && api.group.includes('.'),
    'have a name in spec.names.kind': isDnsLabel(api.kind.toLowerCase()),
    'have Namespaced or Cluster in spec.scope':
      scope === 'Namespaced' || scope === 'Cluster' || (!isCurrent && !scope),
    'name its versions with DNS labels': apis.every(({ version }) => isDnsLabel(version)),
    'mark exactly one version as storage': stored ? stored.length === 1 : !isCurrent,
  };
  return Object.keys(rules).filter((rule) => !rules[rule]);
}

export function checkCrds(
  csv: Sourced<ClusterServiceVersion>,
  objects: readonly Sourced<Manifest>[],
): void {
  const owned = new Set((csv.object.spec.customresourcedefinitions?.owned ?? []).map(keyOfApi));
  const defined = new Set<string>();
  for (const { object: crd, report } of objects.filter(({ object }) => isCrd(object))) {
    const what = `CRD ${crd.metadata.name}`;
    for (const problem of crdProblems(crd)) report('error', `${what} must ${problem}.`);
    const keys = apisOf(crd).map(keyOfApi);
    for (const key of keys) {
      if (defined.has(key)) report('error', `${key} is defined twice. Keep one definition.`);
      defined.add(key);
    }
    if (!keys.some((key) => owned.has(key))) {
      report('error', `Add ${what} to the CSV's spec.customresourcedefinitions.owned.`);
    }
  }
  for (const key of owned) {
    if (defined.has(key)) continue;
    csv.report('fatal', `The CSV owns ${key}, but no CRD in manifests/ defines it. Add the CRD.`);
  }
}
