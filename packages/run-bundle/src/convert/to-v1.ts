import { ANNOTATIONS, isDnsLabel, keyOf, kinds, LABELS, v1Kinds } from '@olm-ts/api';
import type {
  CatalogSource,
  ClusterCatalog,
  ClusterServiceVersion,
  Subscription,
} from '@olm-ts/api';
import { claimConflict, claimOf } from '@olm-ts/installer';
import { boundedName } from '@olm-ts/naming';
import { upgradeBlocker } from '@olm-ts/v0-rules';
import * as rules from '@olm-ts/v1-rules';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { readExtensions } from '../cluster/extensions.ts';
import { offerIn, openSource, servedOffers } from '../cluster/offers.ts';
import { csvsOfPackage, OLM_SOURCES, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { findSubscription, subscriptionNamed } from '../inspect/find.ts';
import { memberOf, needing } from '../packages/dependencies.ts';
import { freeName, type ConvertOptions, type Plan } from './plan.ts';

const { kind } = v1Kinds.ClusterExtension;

/** The ClusterCatalog with the Subscription's content, and whether it has yet to be made. */
async function chooseCatalog(
  { client, signal }: ClusterTask,
  { spec }: Subscription,
  source: CatalogSource | undefined,
  asked: string | undefined,
): Promise<{ catalog: ClusterCatalog; isNew: boolean }> {
  const all = await client.list(v1Kinds.ClusterCatalog, { signal });
  const image = source?.spec.image;
  const existing = all
    .filter((each) => each.spec.availabilityMode !== 'Unavailable')
    .find((each) => (asked ? each.metadata.name === asked : each.spec.source.image?.ref === image));
  if (existing) return { catalog: existing, isNew: false };
  const names = [[spec.source], [spec.source, spec.sourceNamespace]].map((it) => boundedName(it));
  const name = freeName(names, all);
  if (source && image && name && !asked)
    return { catalog: rules.clusterCatalogFor(source, name, all), isNew: true };
  const subject = `CatalogSource ${spec.sourceNamespace}/${spec.source}`;
  const cause = asked
    ? `No ClusterCatalog named ${asked} is available`
    : image
      ? `ClusterCatalog ${names.join(' and ')} have other images than ${subject}`
      : `${subject} ${source ? 'has no image' : 'does not exist'}, and a ClusterCatalog needs one`;
  throw new RunError(
    'REFUSED',
    `${cause}. Create a ClusterCatalog that has ${spec.name}, and name it with --catalog.`,
  );
}

async function defaultChannelOf(
  task: ClusterTask,
  { metadata, spec }: Subscription,
  source: CatalogSource | undefined,
  { pull }: ConvertOptions,
) {
  if (spec.channel || !source) return undefined;
  const served = await servedOffers(task, { namespace: metadata.namespace, name: spec.name });
  const listed = served?.find((each) => keyOf(each.source) === keyOf(source.metadata));
  if (listed) return listed.defaultChannel;
  const catalog = await openSource(task, source, { ...pull, signal: task.signal }).catch(
    () => undefined,
  );
  await catalog?.close();
  return catalog && offerIn(catalog, source.metadata, spec.name)?.defaultChannel;
}

/** Refuses what the extension could not hold alone, and says what holds back the Subscription's upgrades. */
async function checkNeighbours(
  { client, signal }: ClusterTask,
  snapshot: Snapshot,
  csv: ClusterServiceVersion,
  packageName: string,
): Promise<string | undefined> {
  const { name, namespace, uid } = csv.metadata;
  const labelSelector = `!${LABELS.copiedFrom}`;
  const all = await client.list(kinds.ClusterServiceVersion, { labelSelector, signal });
  const others = rules.claimsOfV0(
    all.filter(({ metadata }) => metadata.uid !== uid),
    [],
  );
  const conflict = claimConflict(claimOf(name, csv, packageName), others);
  if (conflict) throw new RunError('REFUSED', `${conflict.message}. ${conflict.remedy}`);

  const dependents = (await needing(memberOf(snapshot, packageName), snapshot.csvs)).join(', ');
  if (dependents && ![namespace, ''].includes(rules.watchedBy(csv)))
    throw new RunError(
      'REFUSED',
      `${dependents} requires ${name}, and a Subscription can only depend on an extension that serves its namespace. Convert that first.`,
    );
  if (dependents)
    return `${dependents} requires it, and an extension does not ask what others can use`;
  const blocker = upgradeBlocker(
    await client.get(kinds.OperatorCondition, csv.metadata, { signal }),
  );
  return blocker && 'the operator holds its upgrade back';
}

/** Works out the extension that takes over a Subscription's operator. It only reads. */
export async function planToV1(
  task: ClusterTask,
  name: string,
  namespace: string,
  options: ConvertOptions,
): Promise<Plan> {
  const { client, signal } = task;
  const [snapshot, extensions] = await Promise.all([
    readSnapshot(task, namespace, OLM_SOURCES),
    readExtensions(task),
  ]);
  const packageName = subscriptionNamed(snapshot, name)?.spec.name ?? name;
  const made = extensions.find(
    ({ metadata, spec }) =>
      spec.source.catalog?.packageName === packageName ||
      (metadata.name === name && !subscriptionNamed(snapshot, name)),
  );
  // An earlier run got that far, and the controller does the rest.
  if (made && (rules.askedConversion(made) === 'v1' || !subscriptionNamed(snapshot, name))) {
    const request = { kind, name: made.metadata.name };
    return { to: 'v1', request, extension: made, objects: [], differences: [], restarts: [] };
  }
  if (made)
    throw new RunError(
      'ALREADY_INSTALLED',
      `ClusterExtension ${made.metadata.name} already asks for ${packageName}. Delete one of the two requests.`,
    );

  const subscription = findSubscription(snapshot, namespace, name);
  const { metadata, spec } = subscription;
  const csv = rules.csvToTakeOver(csvsOfPackage(snapshot, spec.name), snapshot.installPlans);
  const watchNamespace = rules.watchedBy(csv);
  const heldBy = await checkNeighbours(task, snapshot, csv, spec.name);
  const sourceName = { name: spec.source, namespace: spec.sourceNamespace };
  const source = await client.get(kinds.CatalogSource, sourceName, { signal });
  const { catalog, isNew } = await chooseCatalog(task, subscription, source, options.catalog);
  const candidates = [metadata.name, spec.name].filter(isDnsLabel);
  const { request: extension, differences } = rules.extensionFor(subscription, {
    name: freeName(candidates, extensions) ?? boundedName([spec.name, namespace]),
    version: csv.spec.version ?? '',
    watchNamespace,
    group: snapshot.operatorGroups.find(
      (group) => group.metadata.name === csv.metadata.annotations?.[ANNOTATIONS.operatorGroup],
    ),
    catalog: catalog.metadata.name,
    defaultChannel: await defaultChannelOf(task, subscription, source, options),
    heldBy,
  });
  if (options.discardEdits) {
    extension.metadata.annotations = {
      ...extension.metadata.annotations,
      [rules.DISCARD_EDITS]: 'true',
    };
    differences.push(
      "Edits to the CSV's Deployments are undone, which restarts the pods of those.",
    );
  }
  if (isNew) {
    const logins = source?.spec.secrets?.length
      ? " It is pulled with the controller's --global-pull-secret, not with the CatalogSource's secrets."
      : '';
    differences.push(
      `ClusterCatalog ${catalog.metadata.name} is new, and every extension without a selector may install from it.${logins}`,
    );
  }
  return {
    to: 'v1',
    request: { kind, name: extension.metadata.name },
    bundle: csv.metadata.name,
    extension,
    objects: [...(isNew ? [catalog] : []), extension],
    differences,
    restarts: [],
  };
}
