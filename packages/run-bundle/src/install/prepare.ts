import { kinds, type ClusterServiceVersion, type ConfigMap } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import type { Diagnosis } from '@olm-ts/diagnosis';
import { waitFor } from '@olm-ts/kube';
import { hasOurCrds } from '@olm-ts/lifecycle';
import { contentHash } from '@olm-ts/naming';
import { upgradeBlocker } from '@olm-ts/v0-rules';
import { unlessHidden, type ClusterTask } from '../cluster/cluster-task.ts';
import { detectOlm, type OlmKind } from '../cluster/detect-olm.ts';
import { checkKubernetes } from '../cluster/kubernetes-release.ts';
import { named, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { catalogName, isRunCatalog, PACKAGES_ANNOTATION } from '../marks.ts';
import { checkInstallable, checkRights, EVERYTHING, missingNamespaces } from './access.ts';
import { decide, servingCsvs, type Decision, type InstallRequest } from './decide.ts';
import { fetchDependencies } from './dependencies.ts';
import { checkNamespaceName, parseInstallMode } from './install-mode.ts';
import { planGroup, type GroupPlan } from './operator-group.ts';
import type { RunOptions } from './options.ts';
import { buildCatalog, readStoredCatalog, toChunks, type Offer } from './run-catalog.ts';
import { fitUpstream } from './upstream-limits.ts';

/** Everything that a run will write. Working it out writes nothing. */
export interface Prepared extends GroupPlan {
  readonly request: InstallRequest;
  readonly olm: OlmKind;
  readonly decision: Decision;
  readonly before: Snapshot;
  readonly newNamespaces: readonly string[];
  /** Every package of the run's catalog, and its chunks. */
  readonly packages: readonly string[];
  readonly chunks: readonly ConfigMap[];
}

/** Makes every check that needs no write, so that a refusal leaves nothing half made. */
export async function prepare(
  task: ClusterTask,
  bundle: Bundle,
  command: InstallRequest['command'],
  options: RunOptions,
): Promise<Prepared> {
  const { client, signal } = task;
  const namespace = options.namespace ?? client.namespace;
  checkNamespaceName(namespace);
  const asked = options.installMode ? parseInstallMode(options.installMode, namespace) : undefined;
  const request: InstallRequest = {
    command,
    force: options.force,
    namespace,
    package: bundle.package,
    csvName: bundle.csv.metadata.name,
    version: bundle.csv.spec.version,
    content: contentHash([bundle.csv, bundle.manifests, bundle.properties]),
  };

  task.step(`Checking the cluster at ${client.server}`);
  const namespaces = [namespace, ...(asked === 'all' ? [] : (asked ?? []))];
  const newNamespaces = await missingNamespaces(task, namespaces, options.createNamespace ?? false);
  const olm = options.home ?? (await detectOlm(task));
  if (olm === 'none') await checkKubernetes(task);
  await checkRights(task, namespace, olm === 'none' ? [EVERYTHING] : WRITTEN[olm]);
  const before = await readSnapshot(task, namespace);
  const serving = servingCsvs(before, request.package);
  const hold = await findHold(task, serving);
  // With no OLM, the API may still be the one that upstream left, which has no pins.
  const recovers =
    olm === 'none'
      ? before.csvs.length === 0 || (await hasOurCrds(client, signal))
      : olm === 'olm-ts';
  const source = named(before.catalogSources, namespace, catalogName(request));
  const isCatalogUnread =
    olm === 'upstream' &&
    source !== undefined &&
    (source.spec.sourceType !== 'grpc' ||
      source.status?.connectionState?.lastObservedState !== 'READY');
  const decision = decide(request, before, { recovers, held: hold !== undefined, isCatalogUnread });
  const isUnderWay =
    decision.action !== 'reinstall' && named(before.csvs, namespace, request.csvName);
  if (hold && !request.force && !isUnderWay) {
    await untilLifted(task, hold);
    return prepare(task, bundle, command, options);
  }

  const neighbours = before.csvs.filter((csv) => !decision.csvs.includes(csv));
  const around = {
    namespace,
    csvs: neighbours,
    hasOtherCatalogs: () => hasOtherCatalogs(task, olm),
  };
  const dependencies = await fetchDependencies(task, bundle, around, options);
  const bundles = [bundle, ...dependencies];
  const csvs = bundles.map(({ csv }) => csv);
  const groupPlan = await planGroup(task, namespace, csvs, { local: before.operatorGroups, asked });
  const found = { ...groupPlan, request, olm, decision, before, newNamespaces };
  if (decision.action === 'none') return { ...found, packages: [], chunks: [] };

  const offers: Offer[] = bundles.map((each) => ({
    bundle: each,
    replaces: each === bundle ? decision.replaces : undefined,
    skipsIt: recovers,
    namesImage: olm !== 'upstream',
  }));
  const hadDependencies = source?.metadata.annotations?.[PACKAGES_ANNOTATION]?.includes(',');
  const catalog = buildCatalog(
    olm === 'upstream' ? fitUpstream(offers) : offers,
    hadDependencies ? await readStoredCatalog(task, source) : undefined,
  );

  if (groupPlan.isNew && olm !== 'none') await checkRights(task, namespace, [kinds.OperatorGroup]);
  // Dry runs need the namespace, and would trip over what an earlier version owns.
  const isFresh = decision.action === 'install' && newNamespaces.length === 0;
  const rehearse = isFresh && !options.sandboxed;
  await checkInstallable(task, olm, { bundles, namespace, rehearse });
  return { ...found, packages: [...catalog.keys()], chunks: await toChunks(catalog, request) };
}

const HANDED_OVER = [kinds.ConfigMap, kinds.CatalogSource, kinds.Subscription, kinds.InstallPlan];
const WRITTEN = {
  'olm-ts': HANDED_OVER,
  upstream: [...HANDED_OVER, kinds.Deployment, kinds.Service],
};

/** Which namespace is the global one is OLM's own setting, so any catalog may be visible. */
async function hasOtherCatalogs({ client, signal }: ClusterTask, olm: OlmKind): Promise<boolean> {
  if (olm === 'none') return false;
  const sources = await client.list(kinds.CatalogSource, { signal }).catch(unlessHidden);
  return sources?.some((source) => !isRunCatalog(source)) ?? true;
}

/** Says why one of these operators may not be replaced now. What the user cannot read is left to OLM. */
async function findHold(
  { client, signal }: ClusterTask,
  csvs: readonly ClusterServiceVersion[],
): Promise<Diagnosis | undefined> {
  for (const { metadata } of csvs) {
    const { name, namespace } = metadata;
    const reading = client.get(kinds.OperatorCondition, metadata, { signal });
    const blocker = upgradeBlocker(await reading.catch(unlessHidden));
    if (blocker === undefined) continue;
    return {
      stage: 'requirements',
      reason: 'OperatorConditionNotUpgradeable',
      object: { kind: kinds.OperatorCondition.kind, name, namespace },
      cause: `Nothing is changed while ${blocker}`,
      remedy:
        'Wait for the running operator to allow the upgrade, or override Upgradeable in its OperatorCondition.',
      certain: false,
    };
  }
  return undefined;
}

async function untilLifted(task: ClusterTask, hold: Diagnosis): Promise<void> {
  const { client, signal } = task;
  task.step(`Waiting for ${hold.object.name} to allow the upgrade`);
  task.waitingOn(hold, () => Promise.resolve(hold));
  await waitFor(client, kinds.OperatorCondition, hold.object, (live) => !upgradeBlocker(live), {
    signal,
  });
}
