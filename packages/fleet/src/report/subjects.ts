import {
  apiVersionOf,
  deploymentsOf,
  findCondition,
  InvalidSelectorError,
  kinds,
  matchesSelector,
  V1_LABELS,
  type CatalogSource,
  type ClusterCatalog,
  type ClusterExtension,
  type ClusterServiceVersion,
  type Deployment,
  type KubeObject,
  type LabelSelector,
  type ObjectName,
} from '@olm-ts/api';
import { describeDiagnosis } from '@olm-ts/diagnosis';
import { named, operatorsIn, planOf, type Snapshot } from '@olm-ts/run-bundle/cluster';
import type { Finding, ReportedOperator } from './findings.ts';

export type AnyCatalog = CatalogSource | ClusterCatalog;

/** An operator of either API, with the findings that its own status gives. */
export interface Subject extends ReportedOperator {
  /** The catalogs that it may come from. */
  readonly catalogs: readonly AnyCatalog[];
  /** The catalog that it names, if that does not exist. */
  readonly missingCatalog?: ObjectName | undefined;
  /** The channels that it follows. None is all of them. */
  readonly channels: readonly string[] | 'default';
  /** The ServiceAccounts that its pods run as. */
  readonly accounts: readonly string[];
  /** Its bundle, as far as the cluster shows it. */
  readonly content?: { csv: ClusterServiceVersion; manifests: KubeObject[] } | undefined;
}

const accountsOf = (deployments: readonly Pick<Deployment, 'spec'>[]) => [
  ...new Set(deployments.map(({ spec }) => spec?.template.spec?.serviceAccountName || 'default')),
];

export function subjectsOfV0(snapshot: Snapshot): Subject[] {
  return operatorsIn(snapshot).map((operator): Subject => {
    const { namespace, diagnosis, upgrade, notices } = operator;
    const subscription = named(snapshot.subscriptions, namespace, operator.subscription);
    const csv = named(snapshot.csvs, namespace, operator.csv);
    const { spec } = subscription ?? {};
    const source = spec && named(snapshot.catalogSources, spec.sourceNamespace, spec.source);

    const findings: Finding[] = [];
    if (diagnosis?.stage === 'approval' && !upgrade)
      findings.push({ type: 'held', message: describeDiagnosis(diagnosis) });
    else if (!operator.ready && diagnosis?.stage !== 'approval') {
      const phase = [csv?.status?.phase ?? 'Pending', csv?.status?.message].filter(Boolean);
      const message = diagnosis ? describeDiagnosis(diagnosis) : phase.join(': ');
      findings.push({ type: 'failing', message });
    }
    const hold = notices.find(({ type }) => type === 'UpgradeHeld');
    if (hold) findings.push({ type: 'held', message: hold.message });
    else if (upgrade?.awaitsApproval)
      findings.push({ type: 'held', message: `${upgrade.csv} waits for approval.` });
    for (const { message } of notices.filter(({ type }) => type === 'Deprecated'))
      findings.push({ type: 'deprecated', message });

    // The Subscription's plan may be that of an upgrade that waits.
    const plans = [subscription && planOf(snapshot, subscription), ...snapshot.installPlans];
    const manifests = plans
      .find(
        (plan) =>
          plan?.metadata.namespace === namespace &&
          plan.spec.clusterServiceVersionNames.includes(operator.csv ?? ''),
      )
      ?.status?.plan?.filter((step) => step.resolving === operator.csv)
      .filter(({ status }) => status !== 'NotCreated')
      .map(({ resource }) => ({
        apiVersion: apiVersionOf(resource),
        kind: resource.kind,
        metadata: { name: resource.name },
      }));
    return {
      kind: (subscription ? kinds.Subscription : kinds.ClusterServiceVersion).kind,
      name: operator.subscription ?? operator.csv ?? '',
      namespace,
      package: operator.package,
      bundle: operator.csv,
      version: operator.version,
      findings,
      catalogs: spec ? [source ?? []].flat() : snapshot.catalogSources,
      missingCatalog:
        spec && !source ? { name: spec.source, namespace: spec.sourceNamespace } : undefined,
      channels: spec ? (spec.channel ? [spec.channel] : 'default') : [],
      accounts: csv ? accountsOf(deploymentsOf(csv)) : [],
      content: csv && { csv, manifests: manifests ?? [] },
    };
  });
}

/** A selector that cannot be read is its extension's failure, and must not end the cluster's report. */
function selects(selector: LabelSelector, { metadata, spec }: ClusterCatalog): boolean {
  const labels = { ...metadata.labels, [V1_LABELS.catalogName]: metadata.name };
  try {
    return spec.availabilityMode !== 'Unavailable' && matchesSelector(selector, labels);
  } catch (error) {
    if (error instanceof InvalidSelectorError) return false;
    throw error;
  }
}

/** It reads only what upstream's OLM v1 reports too, and what this one adds where that is there. */
export function subjectOfExtension(
  { kind, metadata: { name }, spec, status }: ClusterExtension,
  catalogs: readonly ClusterCatalog[],
  allDeployments: readonly Deployment[],
): Subject {
  const { packageName, channels = [], selector = {} } = spec.source.catalog ?? {};
  const deployments = allDeployments.filter(
    ({ metadata }) =>
      metadata.namespace === spec.namespace && metadata.labels?.[V1_LABELS.ownerName] === name,
  );
  const [installed, progressing, ready, held, deprecated] = [
    'Installed',
    'Progressing',
    'Ready',
    'UpgradeHeld',
    'Deprecated',
  ].map((type) => findCondition(status?.conditions, type));
  const down = deployments.find((each) => each.spec?.replicas && !each.status?.availableReplicas);
  const failure = [
    progressing && !['Succeeded', 'RollingOut'].includes(progressing.reason ?? '') && progressing,
    installed?.status !== 'True' && (installed ?? { message: 'No OLM has installed it yet.' }),
    ready?.status === 'False' && ready,
    down && { message: `Deployment ${down.metadata.name} has no available pod.` },
  ].find(Boolean);
  const finding = (type: Finding['type'], found?: { message?: string | undefined } | false) =>
    found ? [{ type, message: found.message ?? '' }] : [];
  return {
    kind,
    name,
    namespace: spec.namespace,
    package: packageName,
    bundle: status?.install?.bundle.name,
    version: status?.install?.bundle.version,
    findings: [
      ...finding('failing', failure),
      ...finding('held', held?.status === 'True' && held),
      ...finding('deprecated', deprecated?.status === 'True' && deprecated),
    ],
    catalogs: catalogs.filter((catalog) => selects(selector, catalog)),
    channels,
    accounts: accountsOf(deployments),
  };
}
