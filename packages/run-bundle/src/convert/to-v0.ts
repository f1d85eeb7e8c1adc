import { ANNOTATIONS, keyOf, kinds, v1Kinds } from '@olm-ts/api';
import type { CatalogSource, ClusterExtension } from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { admit } from '@olm-ts/tenancy';
import { catalogNamespaces } from '@olm-ts/v0-rules';
import * as rules from '@olm-ts/v1-rules';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { findExtension, readRecord } from '../cluster/extensions.ts';
import { offerIn, openSource, servedOffers, sourcesIn } from '../cluster/offers.ts';
import { csvsOfPackage, OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { readInstalledBundle } from '../inspect/extension-diff.ts';
import { subscriptionNamed } from '../inspect/find.ts';
import { freeName, type ConvertOptions, type Plan } from './plan.ts';

const { kind } = kinds.Subscription;

/** The CatalogSource with the extension's content, and whether it has yet to be made. */
async function chooseSource(
  task: ClusterTask,
  { namespace, package: packageName, current }: rules.ExtensionRecord,
  snapshot: Snapshot,
  { catalog: asked, catalogNamespace = 'olm' }: ConvertOptions,
): Promise<{ source: CatalogSource; isNew: boolean }> {
  const { client, signal } = task;
  const catalog = await client.get(v1Kinds.ClusterCatalog, { name: current.catalog }, { signal });
  const image = catalog?.spec.source.image?.ref;
  const places = catalogNamespaces(namespace, catalogNamespace, snapshot.operatorGroups);
  const existing = (await sourcesIn(task, places)).find(({ metadata, spec }) =>
    asked ? [metadata.name, keyOf(metadata)].includes(asked) : image && spec.image === image,
  );
  if (existing) return { source: existing, isNew: false };
  const names = [current.catalog, boundedName([current.catalog, packageName])];
  const name = freeName(names, snapshot.catalogSources);
  if (catalog && name && !asked)
    return { source: rules.catalogSourceFor(catalog, { name, namespace }), isNew: true };
  const cause = asked
    ? `Namespace ${namespace} sees no CatalogSource named ${asked}`
    : catalog
      ? `CatalogSource ${names.join(' and ')} have other images than ClusterCatalog ${current.catalog}`
      : `ClusterCatalog ${current.catalog} has gone`;
  throw new RunError(
    'REFUSED',
    `${cause}. Create a CatalogSource that has ${packageName}, and name it with --catalog.`,
  );
}

/** The channels that list the running bundle, the default one first. Undefined if that cannot be read. */
async function channelsOf(
  task: ClusterTask,
  { namespace, package: name, current }: rules.ExtensionRecord,
  source: CatalogSource,
  { pull }: ConvertOptions,
) {
  const served = await servedOffers(task, { namespace, name });
  let offer = served?.find((each) => keyOf(each.source) === keyOf(source.metadata));
  if (!offer) {
    const catalog = await openSource(task, source, { ...pull, signal: task.signal }).catch(
      () => undefined,
    );
    await catalog?.close();
    offer = catalog && offerIn(catalog, source.metadata, name);
  }
  const isDefault = (channel: string) => Number(channel === offer?.defaultChannel);
  return offer?.channels
    .filter(({ entries }) => entries.some((entry) => entry.name === current.name))
    .map((channel) => channel.name)
    .sort((a, b) => isDefault(b) - isDefault(a));
}

/** An extension as it is kept in Git, with the annotation that gives its operator away. */
function consenting({ apiVersion, kind, metadata, spec }: ClusterExtension): ClusterExtension {
  const annotations = { [rules.CONVERT]: 'to-v0' };
  return { apiVersion, kind, metadata: { name: metadata.name, annotations }, spec };
}

/** Works out the Subscription that takes over an extension's operator. It only reads. */
export async function planToV0(
  task: ClusterTask,
  name: string,
  given: string,
  options: ConvertOptions,
): Promise<Plan> {
  const { client, signal } = task;
  const extension = await findExtension(task, name);
  const namespace = extension?.spec.namespace ?? given;
  const snapshot = await readSnapshot(task, namespace, [...OLM_SOURCES, 'deployments']);
  const packageName = extension?.spec.source.catalog?.packageName;
  const made = extension
    ? snapshot.subscriptions.find(({ spec }) => spec.name === packageName)
    : await findAnywhere(task, snapshot, name);
  // An earlier run got that far, and the controller does the rest.
  if (made && (!extension || rules.askedConversion(extension) === 'v0')) {
    const request = { kind, name: made.metadata.name, namespace: made.metadata.namespace };
    return { to: 'v0', request, extension, objects: [], differences: [], restarts: [] };
  }
  if (!extension)
    throw new RunError(
      'NOT_INSTALLED',
      `The cluster has no ClusterExtension or package named ${name}. See "olm-run list -A".`,
    );
  if (made)
    throw new RunError(
      'ALREADY_INSTALLED',
      `Subscription ${keyOf(made.metadata)} already asks for ${packageName}. Delete it first. ` +
        `Or give it the operator: kubectl annotate --overwrite clusterextension ${extension.metadata.name} ${rules.CONVERT}=to-v0`,
    );

  const record = await readRecord(task, extension);
  const { current } = record;
  const { csv } = await readInstalledBundle(task, extension, record);
  const formerGroup = current.carried?.annotations[ANNOTATIONS.operatorGroup];
  const [local] = snapshot.operatorGroups;
  const group = local ?? rules.groupFor(extension, formerGroup ?? extension.metadata.name);
  const [groups, namespaces] = await Promise.all([
    client.list(kinds.OperatorGroup, { signal }),
    client.list(kinds.Namespace, { metadataOnly: true, signal }),
  ]);
  const tenancy = { groups: local ? groups : [...groups, group], listNamespaces: () => namespaces };
  const admission = admit(csv, namespace, tenancy);
  rules.checkHandBack(extension, record, {
    admission,
    csvs: csvsOfPackage(snapshot, record.package),
  });

  const { source, isNew } = await chooseSource(task, record, snapshot, options);
  const listedIn = await channelsOf(task, record, source, options);
  const setting = { bundle: current, source: source.metadata, listedIn };
  const { request, differences } = rules.subscriptionFor(extension, setting);
  const names = [request.metadata.name, record.package];
  request.metadata.name = freeName(names, snapshot.subscriptions) ?? boundedName(names);
  const account = group.spec?.serviceAccountName;
  if (account && !extension.spec.serviceAccount?.name)
    differences.push(`Upgrades can install only what ServiceAccount ${account} may.`);
  const { deployments } = rules.standingOf(extension, snapshot);
  return {
    to: 'v0',
    request: { kind, ...request.metadata },
    bundle: current.name,
    extension,
    objects: [
      ...(isNew ? [source] : []),
      ...(local ? [] : [group]),
      consenting(extension),
      request,
    ],
    differences,
    restarts: rules.restartedUnder(group, deployments),
  };
}

/** An extension needs no namespace to be named, so neither does what it has become. */
async function findAnywhere(task: ClusterTask, snapshot: Snapshot, name: string) {
  return (
    subscriptionNamed(snapshot, name) ??
    subscriptionNamed(await readSnapshot(task, undefined, ['subscriptions']), name)
  );
}
