import {
  kinds,
  ownerReferenceTo,
  typeMeta,
  type CatalogSource,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { pinOf } from '@olm-ts/content-store/chunks';
import { diagnoseCatalog, diagnoseDeployment } from '@olm-ts/diagnosis';
import { removeCatalogParts } from '../cleanup/remove-labelled.ts';
import { removeOperators } from '../cleanup/remove-operators.ts';
import { apply, remove, type ClusterTask } from '../cluster/cluster-task.ts';
import { latest, named } from '../cluster/snapshot.ts';
import type { Watcher } from '../cluster/watcher.ts';
import {
  catalogName,
  CHANNEL,
  CHUNK_ANNOTATION,
  CONTENT_ANNOTATION,
  CONTENTS_ANNOTATION,
  contentsOf,
  PACKAGES_ANNOTATION,
  runLabels,
  subscriptionName,
} from '../marks.ts';
import type { Prepared } from './prepare.ts';
import { catalogServer, catalogUser, type ServerOptions } from './upstream-server.ts';

/**
 * Gives the bundle to OLM. Every write is an apply under a fixed name, and the Subscription comes
 * last, so a run that was interrupted anywhere can be repeated.
 */
export async function handOver(
  task: ClusterTask,
  watcher: Watcher,
  prepared: Prepared,
  server: ServerOptions = {},
): Promise<Subscription> {
  const { request, olm, decision, before } = prepared;
  const reinstall = decision.action === 'reinstall';
  if (reinstall) {
    task.step(`Removing the earlier install of ${request.package}`);
    const plans = before.installPlans;
    const subscriptions = decision.subscription ? [decision.subscription] : [];
    await removeOperators(task, { olm, subscriptions, csvs: decision.csvs, plans });
  }

  task.step('Handing the catalog to OLM');
  await storeCatalog(task, watcher, prepared, server);
  if (prepared.isNew) await apply(task, prepared.group);
  if (decision.stalePlan) await remove(task, kinds.InstallPlan, decision.stalePlan);
  return apply(task, subscriptionFor(prepared, reinstall ? undefined : decision.subscription));
}

async function storeCatalog(
  task: ClusterTask,
  watcher: Watcher,
  prepared: Prepared,
  server: ServerOptions,
): Promise<void> {
  const { request, olm, chunks } = prepared;
  for (const chunk of chunks.toReversed()) await apply(task, chunk);

  const parts: KubeObject[] = [...chunks];
  let location: Location = { sourceType: 'configmap', configMap: chunks[0]?.metadata.name };
  if (olm === 'upstream') {
    const options = { runAsUser: await catalogUser(task), ...server };
    const { deployment, service, address } = catalogServer(request, chunks, options);
    const [applied] = await Promise.all([apply(task, deployment), apply(task, service)]);
    parts.push(deployment, service);
    location = { sourceType: 'grpc', address };
    // An unreachable catalog would stop all of upstream's resolution in the namespace.
    await watcher.until((seen) =>
      diagnoseDeployment('catalog', latest(seen.deployments, applied), seen),
    );
  }

  const source = await apply(task, catalogSourceFor(prepared, location, server.pullSecret));
  await watcher.until((seen) =>
    diagnoseCatalog(withoutStaleStatus(latest(seen.catalogSources, source)), seen),
  );
  await removeCatalogParts(task, request, { except: parts });
  const ownerReferences = [ownerReferenceTo(source)];
  await Promise.all(
    parts.map((part) => apply(task, { ...part, metadata: { ...part.metadata, ownerReferences } })),
  );
}

type Location = Pick<CatalogSource['spec'], 'sourceType' | 'configMap' | 'address'>;

/** Right after an upgrade, READY still describes the catalog before. */
function withoutStaleStatus(source: CatalogSource): CatalogSource {
  const { spec, status } = source;
  const current = spec.address
    ? status?.connectionState?.address === spec.address
    : status?.configMapReference?.name === spec.configMap;
  return current ? source : { ...source, status: { ...status, connectionState: undefined } };
}

/** Keeps the hashes of the CSVs that exist, so that a later run knows them after a failed upgrade. */
function recordContents({ request, before, decision }: Prepared): string {
  const source = named(before.catalogSources, request.namespace, catalogName(request));
  const kept = [...contentsOf(source, decision.subscription)].filter(
    ([name]) => name !== request.csvName && named(decision.csvs, request.namespace, name),
  );
  return [...kept, [request.csvName, request.content]].map((pair) => pair.join('=')).join(',');
}

function catalogSourceFor(
  prepared: Prepared,
  location: Location,
  pullSecret: string | undefined,
): CatalogSource {
  const { request, chunks, packages } = prepared;
  return {
    ...typeMeta(kinds.CatalogSource),
    metadata: {
      name: catalogName(request),
      namespace: request.namespace,
      labels: runLabels(request),
      annotations: {
        [PACKAGES_ANNOTATION]: packages.join(','),
        [CONTENTS_ANNOTATION]: recordContents(prepared),
        [CHUNK_ANNOTATION]: chunks[0]?.metadata.name ?? '',
        ...(chunks[0] && pinOf(chunks[0])),
      },
    },
    spec: {
      ...location,
      displayName: request.package,
      publisher: 'olm-run',
      secrets: pullSecret ? [pullSecret] : undefined,
    },
  };
}

function subscriptionFor(
  { request, decision }: Prepared,
  existing: Subscription | undefined,
): Subscription {
  const { namespace, csvName } = request;
  return {
    ...typeMeta(kinds.Subscription),
    metadata: {
      name: existing?.metadata.name ?? subscriptionName(csvName),
      namespace,
      labels: runLabels(request),
      annotations: { [CONTENT_ANNOTATION]: request.content },
    },
    spec: {
      name: request.package,
      source: catalogName(request),
      sourceNamespace: namespace,
      channel: CHANNEL,
      startingCSV: csvName,
      // A pin that stayed at another version would keep this one away.
      version: decision.rollsBack || existing?.spec.version ? request.version : undefined,
      installPlanApproval: existing ? existing.spec.installPlanApproval : 'Manual',
      // A reinstall keeps what the user configured.
      config: decision.subscription?.spec.config,
    },
  };
}
