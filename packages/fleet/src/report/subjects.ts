import {
  apiVersionOf,
  deploymentsOf,
  InvalidSelectorError,
  kinds,
  type CatalogSource,
  type ClusterCatalog,
  type ClusterExtension,
  type ClusterServiceVersion,
  type Deployment,
  type KubeObject,
  type ObjectName,
} from '@olm-ts/api';
import { describeDiagnosis, type Workloads } from '@olm-ts/diagnosis';
import { named, operatorsIn, planOf, type Snapshot } from '@olm-ts/run-bundle/cluster';
import { selectedCatalogs, standingOf } from '@olm-ts/v1-rules';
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
function catalogsOf(extension: ClusterExtension, all: readonly ClusterCatalog[]) {
  try {
    const observed = all.map((source) => ({ source }));
    return selectedCatalogs(extension, observed).map(({ from }) => from.source);
  } catch (error) {
    if (error instanceof InvalidSelectorError) return [];
    throw error;
  }
}

export function subjectOfExtension(
  extension: ClusterExtension,
  catalogs: readonly ClusterCatalog[],
  all: Workloads['deployments'],
): Subject {
  const { kind, metadata, spec } = extension;
  const { packageName, channels = [] } = spec.source.catalog ?? {};
  const { bundle, deployments, diagnosis, notices } = standingOf(extension, { deployments: all });
  const findings: Finding[] = [];
  if (diagnosis) {
    // Its own conditions need no object to be named.
    const message = diagnosis.remedy ? describeDiagnosis(diagnosis) : diagnosis.cause;
    findings.push({ type: 'failing', message });
  }
  for (const { type, message } of notices.filter(({ type }) => type !== 'AddOnsSkipped'))
    findings.push({ type: type === 'Deprecated' ? 'deprecated' : 'held', message });
  return {
    kind,
    name: metadata.name,
    namespace: spec.namespace,
    package: packageName,
    bundle: bundle?.name,
    version: bundle?.version,
    findings,
    catalogs: catalogsOf(extension, catalogs),
    channels,
    accounts: accountsOf(deployments),
  };
}
