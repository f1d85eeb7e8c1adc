import {
  kinds,
  LABELS,
  type ClusterExtension,
  type ClusterServiceVersion,
  type Subscription,
} from '@olm-ts/api';
import {
  announcedOperators,
  OLM_CONFIG_NAME,
  operatorsServing,
  protectedNamespacesOf,
} from '@olm-ts/copied-csv';
import { diagnose, type Diagnosis } from '@olm-ts/diagnosis';
import { packageOf } from '@olm-ts/resolver';
import { inlineOf, standingOf as extensionStanding } from '@olm-ts/v1-rules';
import {
  runClusterTask,
  unlessHidden,
  type ClusterOptions,
  type Connection,
} from '../cluster/cluster-task.ts';
import { readExtensions } from '../cluster/extensions.ts';
import { csvOf, observe, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { asReported } from './catalog-of.ts';
import { standingOf, type Notice, type Standing } from './standing.ts';

export interface ListOptions extends ClusterOptions {
  readonly allNamespaces?: boolean | undefined;
  /** Where copies stay while they are disabled. By default the OLMConfig says, or else `openshift`. */
  readonly protectedNamespaces?: readonly string[] | undefined;
}

export interface ListedOperator {
  /** Where it is installed, which may not be the namespace that it serves. */
  readonly namespace: string;
  readonly package: string | undefined;
  /** The CSV that runs. If none does, the one that is being installed or has failed. */
  readonly csv: string | undefined;
  readonly version: string | undefined;
  readonly running: boolean;
  readonly subscription?: string;
  readonly extension?: string;
  readonly ready: boolean;
  /** `Ready`, or the reason why not. */
  readonly status: string;
  readonly diagnosis?: Diagnosis | undefined;
  readonly upgrade?: Standing['upgrade'];
  readonly notices: readonly Notice[];
}

/** The operators that are installed in a namespace or serve it. A tenant's rights are enough. */
export function listOperators(options: ListOptions): Promise<ListedOperator[]> {
  return runClusterTask(options, async (task, own) => {
    const namespace = options.allNamespaces ? undefined : own;
    task.step('Listing operators');
    const [snapshot, visitors, extensions] = await Promise.all([
      readSnapshot(task, namespace),
      namespace === undefined ? [] : servingFromElsewhere(task, namespace, options),
      readExtensions(task),
    ]);
    const isHere = (each: ClusterExtension) =>
      !namespace ||
      [each.spec.namespace, inlineOf(each).watchNamespace ?? namespace].includes(namespace);
    return operatorsIn(snapshot, visitors, extensions.filter(isHere));
  });
}

/** The operators of a snapshot, and those `visitors` that serve it from elsewhere. */
export function operatorsIn(
  snapshot: Snapshot,
  visitors: readonly ClusterServiceVersion[] = [],
  extensions: readonly ClusterExtension[] = [],
): ListedOperator[] {
  const subscribed = new Set(snapshot.subscriptions.map((each) => csvOf(snapshot, each)));
  const unsubscribed = snapshot.csvs.filter(
    (csv) => !subscribed.has(csv) && csv.status?.phase !== 'Replacing',
  );
  const sortKey = (each: ListedOperator) => `${each.namespace} ${each.package ?? each.csv}`;
  return [
    ...snapshot.subscriptions.map((each) => describeSubscription(snapshot, each)),
    ...[...unsubscribed, ...visitors].map(describeCsv),
    ...extensions.map((each) => describeExtension(snapshot, each)),
  ].sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
}

function describeSubscription(snapshot: Snapshot, subscription: Subscription): ListedOperator {
  const { metadata, spec } = subscription;
  const observed = observe(snapshot, subscription);
  const { catalogSource = asReported(observed) } = observed;
  const diagnosis = diagnose({ ...observed, catalogSource });
  const { running, upgrade, notices } = standingOf(snapshot, observed, diagnosis === undefined);
  const csv = running ?? observed.csv;
  return {
    namespace: metadata.namespace,
    package: spec.name,
    csv: csv?.metadata.name,
    version: csv?.spec.version,
    running: running !== undefined,
    subscription: metadata.name,
    ready: diagnosis === undefined,
    status: diagnosis?.reason ?? 'Ready',
    diagnosis,
    upgrade,
    notices,
  };
}

function describeExtension(snapshot: Snapshot, extension: ClusterExtension): ListedOperator {
  const { metadata, spec } = extension;
  const { bundle, isRunning, diagnosis, held, notices } = extensionStanding(extension, snapshot);
  return {
    namespace: spec.namespace,
    package: spec.source.catalog?.packageName,
    csv: bundle?.name,
    version: bundle?.version,
    running: isRunning,
    extension: metadata.name,
    ready: diagnosis === undefined,
    status: diagnosis?.reason ?? 'Ready',
    diagnosis,
    upgrade: held && { csv: held.name, awaitsApproval: held.version !== undefined },
    notices,
  };
}

function describeCsv(csv: ClusterServiceVersion): ListedOperator {
  const { metadata, spec, status } = csv;
  const ready = status?.phase === 'Succeeded';
  return {
    namespace: metadata.labels?.[LABELS.copiedFrom] ?? metadata.namespace,
    package: packageOf(csv),
    csv: metadata.name,
    version: spec.version,
    running: ready,
    notices: [],
    ready,
    status: ready ? 'Ready' : (status?.phase ?? 'Pending'),
  };
}

async function servingFromElsewhere(
  { client, signal }: Connection,
  namespace: string,
  options: ListOptions,
): Promise<ClusterServiceVersion[]> {
  const csvsIn = async (where: string, labelSelector?: string) =>
    (await client
      .list(kinds.ClusterServiceVersion, { namespace: where, labelSelector, signal })
      .catch(unlessHidden)) ?? [];

  const config = await client
    .get(kinds.OLMConfig, { name: OLM_CONFIG_NAME }, { signal })
    .catch(unlessHidden);
  const announced = protectedNamespacesOf(config);
  const protectedNamespaces =
    options.protectedNamespaces ?? (announced.length > 0 ? announced : ['openshift']);
  const mayBeDisabled = !config || config.spec?.features?.disableCopiedCSVs;
  const [local, ...shared] = await Promise.all([
    csvsIn(namespace, LABELS.copiedFrom),
    ...(mayBeDisabled ? protectedNamespaces.map((each) => csvsIn(each)) : []),
  ]);
  return operatorsServing(namespace, {
    local,
    shared: [...shared.flat(), ...announcedOperators(config)],
  }).filter(
    ({ metadata }) => (metadata.labels?.[LABELS.copiedFrom] ?? metadata.namespace) !== namespace,
  );
}
