import {
  isDnsSubdomain,
  keyOf,
  kinds,
  typeMeta,
  type CatalogSource,
  type ClusterServiceVersion,
  type Subscription,
} from '@olm-ts/api';
import { diagnose } from '@olm-ts/diagnosis';
import { toError } from '@olm-ts/kube';
import { boundedName } from '@olm-ts/naming';
import type { PullOptions } from '@olm-ts/oci';
import type { SubscriptionRequest } from '@olm-ts/resolver';
import { catalogNamespaces, isManual } from '@olm-ts/v0-rules';
import {
  apply,
  runClusterTask,
  type ClusterOptions,
  type ClusterTask,
} from '../cluster/cluster-task.ts';
import { detectOlm, type OlmKind } from '../cluster/detect-olm.ts';
import { offerIn, openSource, servedOffers, sourcesIn, type Offer } from '../cluster/offers.ts';
import { latest, observe, OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { watchNamespace, type Watcher } from '../cluster/watcher.ts';
import { invalidOption, RunError } from '../errors.ts';
import { asReported } from '../inspect/catalog-of.ts';
import { missingNamespaces } from '../install/access.ts';
import { awaitReady, plannedWith } from '../install/await-ready.ts';
import { checkNamespaceName, parseInstallMode } from '../install/install-mode.ts';
import { planGroup } from '../install/operator-group.ts';
import { parseSubscription } from '../preview/namespace-requests.ts';
import { chooseOffer } from './choose-offer.ts';

export interface InstallPackageOptions extends ClusterOptions {
  /** A CatalogSource, as `name` or `namespace/name`. By default, the one that has the package. */
  readonly source?: string | undefined;
  /** The namespace of the global CatalogSources. Defaults to `olm`. */
  readonly catalogNamespace?: string | undefined;
  /** As for `runBundle`. */
  readonly installMode?: string | undefined;
  readonly createNamespace?: boolean | undefined;
  /** Later upgrades wait for approval. This install is approved. */
  readonly manual?: boolean | undefined;
  /** For reading catalogs from this machine, where the cluster has no package API. */
  readonly pull?: PullOptions | undefined;
}

export interface InstalledPackage {
  readonly package: string;
  readonly namespace: string;
  readonly subscription: string;
  readonly source: string;
  readonly channel: string | undefined;
  readonly csv: string;
  /** The other CSVs that its plan installed. */
  readonly dependencies: readonly string[];
  /** False if the Subscription was there already. */
  readonly created: boolean;
}

/** Subscribes to `package[/channel][@version]`, and resolves once it runs. It is safe to repeat. */
export function installPackage(
  target: string,
  options: InstallPackageOptions,
): Promise<InstalledPackage> {
  return runClusterTask(options, async (task, namespace) => {
    const asked = { ...parseSubscription(target), source: options.source };
    checkNamespaceName(namespace);
    if (options.pull?.checkImage)
      throw invalidOption(
        `The cluster pulls ${asked.package} and its upgrades, so no signer can be checked from here. ` +
          "Name the signer in the OLMConfig's imagePolicy instead.",
      );
    // The name goes into a field selector.
    if (/[,=\\]/.test(asked.package)) throw invalidOption(`"${asked.package}" is no package name.`);
    task.step(`Looking for ${asked.package}`);
    const [olm, before] = await Promise.all([
      detectOlm(task),
      readSnapshot(task, namespace, OLM_SOURCES),
    ]);
    if (olm === 'none')
      throw new RunError(
        'OLM_NOT_READY',
        'The cluster has no OLM to install from catalogs. Run "olm-run olm install" first, ' +
          'or install one bundle with "olm-run bundle".',
      );

    const existing = before.subscriptions.find(({ spec }) => spec.name === asked.package);
    if (existing) refuseChange(existing, asked, options);
    const subscription =
      existing ?? (await subscribe(task, asked, { olm, before, namespace }, options));

    const watcher = withReportedCatalogs(watchNamespace(task, namespace));
    const csvIn = (seen: Snapshot) => {
      const { status } = latest(seen.subscriptions, subscription);
      // An upgrade that waits for approval is not for this command to approve.
      return status?.installedCSV ?? status?.currentCSV;
    };
    const planned = await watcher.until((seen) =>
      csvIn(seen) ? undefined : diagnose(observe(seen, latest(seen.subscriptions, subscription))),
    );
    const request = { package: asked.package, namespace, csvName: csvIn(planned) ?? '' };
    task.step(`Installing ${request.csvName}`);
    const seen = await awaitReady(task, watcher, request, subscription, {});

    const { metadata, spec } = subscription;
    const live = latest(seen.subscriptions, subscription);
    const csvs = existing ? [] : plannedWith(request, live, seen, before);
    return {
      package: spec.name,
      namespace,
      subscription: metadata.name,
      source: keyOf({ name: spec.source, namespace: spec.sourceNamespace }),
      channel: spec.channel,
      csv: request.csvName,
      dependencies: csvs.filter((name) => name !== request.csvName),
      created: !existing,
    };
  });
}

function refuseChange(
  existing: Subscription,
  asked: SubscriptionRequest,
  { manual }: InstallPackageOptions,
): void {
  const { metadata, spec, status } = existing;
  const source = { name: spec.source, namespace: spec.sourceNamespace };
  // Upstream has no spec.version. There an operator stays at the CSV that was last approved.
  const staysAt = isManual(existing) ? (status?.installedCSV ?? spec.startingCSV) : undefined;
  const isPinned = [spec.version, staysAt?.replace(/^.*?[.-]v?(?=\d+\.\d)/, '')].includes(
    asked.version,
  );
  const difference = [
    metadata.deletionTimestamp && 'is being deleted',
    asked.channel && asked.channel !== spec.channel && `has channel ${spec.channel ?? '(default)'}`,
    asked.version && !isPinned && `has version ${spec.version ?? '(any)'}`,
    asked.source && ![source.name, keyOf(source)].includes(asked.source) && `uses ${source.name}`,
    manual && !isManual(existing) && 'upgrades without approval',
  ].find(Boolean);
  if (!difference) return;
  throw new RunError(
    'ALREADY_INSTALLED',
    `Subscription ${keyOf(metadata)} already installs ${spec.name}, and ${difference}. ` +
      `Edit it, or run "olm-run uninstall ${spec.name} -n ${metadata.namespace}" first.`,
  );
}

/** Every check comes before the first write. */
async function subscribe(
  task: ClusterTask,
  asked: SubscriptionRequest,
  { olm, before, namespace }: { olm: OlmKind; before: Snapshot; namespace: string },
  options: InstallPackageOptions,
): Promise<Subscription> {
  const { installMode, catalogNamespace = 'olm', createNamespace = false } = options;
  const local = before.operatorGroups;
  const sources = await sourcesIn(task, catalogNamespaces(namespace, catalogNamespace, local));
  const offers =
    (await servedOffers(task, { namespace, name: asked.package })) ??
    (await readOffers(task, sources, asked.package, options.pull));
  const { offer, channel, entries } = chooseOffer(offers, asked, { namespace, sources });

  const exact = entries.find(({ version }) => version === asked.version);
  if (asked.version && olm === 'upstream' && !exact)
    throw invalidOption(
      `Upstream OLM cannot keep ${offer.name} within a range. Give an exact version.`,
    );
  const pin =
    olm === 'upstream' ? exact && { startingCSV: exact.name } : { version: asked.version };
  // Upstream stays at a version only while nobody approves the next.
  const needsApproval = options.manual || (olm === 'upstream' && exact);

  const installModes = await channel.installModes();
  const head = { metadata: { name: channel.head }, spec: { installModes } };
  const csvs = installModes?.length ? [head as ClusterServiceVersion] : [];
  const targets = installMode ? parseInstallMode(installMode, namespace) : undefined;
  const needed = [namespace, ...(targets && targets !== 'all' ? targets : [])];
  const missing = await missingNamespaces(task, needed, createNamespace);
  const { group, isNew } = await planGroup(task, namespace, csvs, { local, asked: targets });

  task.step(`Subscribing to ${offer.name}, channel ${channel.name} of ${keyOf(offer.source)}`);
  for (const name of missing)
    await apply(task, { ...typeMeta(kinds.Namespace), metadata: { name } });
  if (isNew) await apply(task, group);
  const name = isDnsSubdomain(offer.name) ? offer.name : boundedName([offer.name]);
  const spec = {
    name: offer.name,
    channel: channel.name,
    source: offer.source.name,
    sourceNamespace: offer.source.namespace ?? '',
    ...pin,
    ...(needsApproval && { installPlanApproval: 'Manual' }),
  };
  const subscription = { ...typeMeta(kinds.Subscription), metadata: { name, namespace }, spec };
  return task.client.create<Subscription>(subscription, { signal: task.signal });
}

async function readOffers(
  task: ClusterTask,
  sources: readonly CatalogSource[],
  name: string,
  pull: PullOptions | undefined,
): Promise<Offer[]> {
  const offers = [];
  for (const source of sources) {
    const { metadata } = source;
    task.step(`Reading catalog ${keyOf(metadata)}`);
    const catalog = await openSource(task, source, { ...pull, signal: task.signal }).catch(toError);
    if (catalog instanceof Error) {
      task.warn(`CatalogSource ${keyOf(metadata)} could not be read: ${catalog.message}`);
      continue;
    }
    task.signal.addEventListener('abort', () => void catalog.close());
    offers.push(offerIn(catalog, metadata, name) ?? []);
  }
  return offers.flat();
}

/** A global catalog is outside the watched namespace, so its health is taken from the Subscriptions. */
function withReportedCatalogs(watcher: Watcher): Watcher {
  const completed = (seen: Snapshot) => {
    const reported = seen.subscriptions.flatMap((each) => asReported(observe(seen, each)) ?? []);
    return { ...seen, catalogSources: [...seen.catalogSources, ...reported] };
  };
  return { until: (check) => watcher.until((seen) => check(completed(seen))) };
}
