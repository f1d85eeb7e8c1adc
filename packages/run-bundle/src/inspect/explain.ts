import type { ClusterExtension } from '@olm-ts/api';
import { diagnose, type Diagnosis, type Observed } from '@olm-ts/diagnosis';
import { hidesGlobalCatalogs } from '@olm-ts/v0-rules';
import { standingOf as extensionStanding } from '@olm-ts/v1-rules';
import { runClusterTask, type ClusterOptions, type Connection } from '../cluster/cluster-task.ts';
import { readExtensions } from '../cluster/extensions.ts';
import { withLog } from '../cluster/pod-log.ts';
import { observe, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import type { DiagnosisWithLog } from '../errors.ts';
import { withCatalog } from './catalog-of.ts';
import { extensionMeant, findSubscription } from './find.ts';
import { standingOf, type Notice, type Standing } from './standing.ts';

const TITLES: Record<Notice['type'], string> = {
  UpgradeHeld: 'Upgrade held',
  Deprecated: 'Deprecated',
  AddOnsSkipped: 'Add-ons skipped',
  UninstallBlocked: 'Uninstall blocked',
  Uninstalling: 'Uninstalling',
};

export interface Explanation {
  /** One of the two is set. */
  readonly subscription?: string;
  readonly extension?: string;
  readonly package: string;
  readonly namespace: string;
  readonly installedCsv: string | undefined;
  /** The CSV whose pods serve, which during an upgrade is still the old one. */
  readonly runningCsv: string | undefined;
  readonly upgrade: Standing['upgrade'];
  readonly notices: readonly Notice[];
  readonly ready: boolean;
  readonly diagnosis: DiagnosisWithLog | undefined;
  /** A waiting upgrade and the notices in words, unless the diagnosis already says it. */
  readonly notes: readonly string[];
}

/** Says what blocks a Subscription or ClusterExtension, named by itself or by its package, under any OLM. */
export function explain(name: string, options: ClusterOptions): Promise<Explanation> {
  return runClusterTask(options, async (task, namespace) => {
    task.step(`Reading namespace ${namespace}`);
    const snapshot = await readSnapshot(task, namespace);
    const extension = await extensionMeant(task, snapshot, name);
    if (extension) {
      const there = await readSnapshot(task, extension.spec.namespace, [
        'deployments',
        'pods',
        'events',
      ]);
      return withItsLog(task, explainExtension(there, extension));
    }
    const subscription = findSubscription(snapshot, namespace, name);
    const observed = await withCatalog(task, observe(snapshot, subscription));
    return withItsLog(task, explanationOf(snapshot, observed));
  });
}

/** The same for every one of the cluster. Those that are not ready come first. */
export function explainAll(options: ClusterOptions): Promise<Explanation[]> {
  return runClusterTask(options, async (task) => {
    task.step('Reading the cluster');
    const [snapshot, extensions] = await Promise.all([
      readSnapshot(task, undefined),
      readExtensions(task),
    ]);
    const explanations = explainIn(snapshot, extensions);
    return Promise.all(explanations.map((each) => withItsLog(task, each)));
  });
}

/** Explains the Subscriptions of a snapshot of the whole cluster, without logs. */
export function explainIn(
  snapshot: Snapshot,
  extensions: readonly ClusterExtension[] = [],
): Explanation[] {
  return snapshot.subscriptions
    .map((each) => explanationOf(snapshot, observe(snapshot, each)))
    .concat(extensions.map((each) => explainExtension(snapshot, each)))
    .sort((a, b) => Number(a.ready) - Number(b.ready));
}

async function withItsLog({ client }: Connection, explanation: Explanation): Promise<Explanation> {
  const { diagnosis } = explanation;
  return { ...explanation, diagnosis: diagnosis && (await withLog(client, diagnosis)) };
}

function explainExtension(snapshot: Snapshot, extension: ClusterExtension): Explanation {
  const { metadata, spec } = extension;
  const { bundle, isRunning, diagnosis, held, notices } = extensionStanding(extension, snapshot);
  return {
    extension: metadata.name,
    package: spec.source.catalog?.packageName ?? '',
    namespace: spec.namespace,
    installedCsv: bundle?.name,
    runningCsv: isRunning ? bundle?.name : undefined,
    upgrade: held && { csv: held.name, awaitsApproval: held.version !== undefined },
    notices,
    ready: diagnosis === undefined,
    diagnosis,
    notes: notesOfNotices(notices, diagnosis),
  };
}

function notesOfNotices(notices: readonly Notice[], diagnosis: Diagnosis | undefined): string[] {
  return notices
    .filter(({ reason }) => reason === undefined || reason !== diagnosis?.reason)
    .map(({ type, message }) => `${TITLES[type]}: ${message}`);
}

function explanationOf(snapshot: Snapshot, observed: Observed): Explanation {
  const { metadata, spec, status } = observed.subscription;
  const diagnosis = diagnose(observed);
  const standing = standingOf(snapshot, observed, diagnosis === undefined);
  return {
    subscription: metadata.name,
    package: spec.name,
    namespace: metadata.namespace,
    installedCsv: status?.installedCSV,
    runningCsv: standing.running?.metadata.name,
    upgrade: standing.upgrade,
    notices: standing.notices,
    ready: diagnosis === undefined,
    diagnosis,
    notes: notesOn(observed, standing, diagnosis),
  };
}

function notesOn(
  { subscription: { metadata }, operatorGroups }: Observed,
  { upgrade, notices }: Standing,
  diagnosis: Diagnosis | undefined,
): string[] {
  const notes = notesOfNotices(notices, diagnosis);
  if (diagnosis?.reason === 'CatalogSourceNotFound' && hidesGlobalCatalogs(operatorGroups))
    notes.push(`The OperatorGroup of ${metadata.namespace} excludes the global catalogs.`);
  if (!upgrade?.awaitsApproval || diagnosis?.stage === 'approval') return notes;
  const target = `${metadata.name} -n ${metadata.namespace}`;
  const waiting = `${upgrade.csv} waits for approval. See "olm-run diff ${target}", then "olm-run approve ${target}".`;
  return [waiting, ...notes];
}
