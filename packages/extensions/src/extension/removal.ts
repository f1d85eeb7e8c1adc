import {
  deploymentsOf,
  EXTENSION_FINALIZER,
  keyOf,
  kinds,
  V1_LABELS,
  v1Kinds,
  type ClusterExtension,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import { releaseConversions, removeCrdIfEmpty, removeObjects } from '@olm-ts/applier';
import { setFinalizer, together } from '@olm-ts/controller-kit';
import { belongsTo, type OwnerName } from '@olm-ts/installer';
import { crdCache, csvCache, namespaceCache } from '@olm-ts/lifecycle/shared';
import * as rules from '@olm-ts/v1-rules';
import { recordName } from '../records.ts';
import { isLive, recordOf, saveRecord, type ExtensionContext } from './context.ts';

const EXTENSION = v1Kinds.ClusterExtension;
const CRD = kinds.CustomResourceDefinition;
const REGISTRATIONS: ResourceType[] = [
  kinds.APIService,
  kinds.MutatingWebhookConfiguration,
  kinds.ValidatingWebhookConfiguration,
];

const outlinesOf = (record: rules.ExtensionRecord | undefined) =>
  record ? [record.current, ...record.previous].map(({ outline }) => outline) : [];

/** Deletes the CRDs that hold no objects and that nobody needs. The others only lose its labels. */
async function releaseCrds(
  context: ExtensionContext,
  name: string,
  record: rules.ExtensionRecord,
  refs: readonly rules.ObjectRef[],
): Promise<void> {
  const { client, signal } = context;
  const others = () => context.records.list().filter(({ extension }) => extension !== name);
  const isOwn = (owner: ObjectName) =>
    outlinesOf(record).some(({ metadata }) => keyOf(metadata) === keyOf(owner));
  const labels = { [V1_LABELS.ownerKind]: null, [V1_LABELS.ownerName]: null };
  async function release(ref: rules.ObjectRef): Promise<void> {
    const crd = context.cache(crdCache).get(ref);
    if (crd?.metadata.labels?.[V1_LABELS.ownerName] !== name) return;
    const mayGo = (owners: readonly ObjectName[]) =>
      !record.borrowedCrds.includes(ref.name) &&
      owners.every(isOwn) &&
      !rules.isCrdNeeded(crd, context.cache(csvCache).list(), others());
    if (await removeCrdIfEmpty(context, ref.name, mayGo)) return;
    await client.patch(CRD, crd.metadata, { metadata: { labels } }, { signal });
  }
  await together(refs.filter(({ kind }) => kind === CRD.kind).map(release));
}

async function dropObject(context: ExtensionContext, owner: OwnerName, ref: rules.ObjectRef) {
  const { client, signal } = context;
  const type = await client.discover(ref.apiVersion, ref.kind, { signal });
  const name = { name: ref.name, namespace: type?.namespaced ? ref.namespace : undefined };
  const live = type && (await client.get(type, name, { metadataOnly: true, signal }));
  if (!live) return;
  const { uid, resourceVersion } = live.metadata;
  const fate = rules.fateOf(live, owner, (other) => isLive(context, other));
  if (fate === 'take') await client.delete(type, name, { uid, resourceVersion, signal });
  else if (fate !== 'keep')
    await client.patch(type, name, { metadata: { resourceVersion, ...fate } }, { signal });
}

/** Removes what only earlier releases had, and records that the current one, with `refs`, has run. */
export async function pruneEarlier(
  context: ExtensionContext,
  extension: ClusterExtension,
  refs: readonly rules.ObjectRef[],
): Promise<void> {
  const owner = rules.extensionOwner(extension);
  const record = recordOf(context, owner.name);
  if (!record) return;
  const needed = new Set(refs.map(rules.idOf));
  const dropped = record.objects.filter((ref) => !needed.has(rules.idOf(ref)));
  const { current, previous } = record;
  // A converter that went with an earlier release must not stay named in a CRD that it alone had.
  for (const { outline } of previous)
    await releaseConversions(context, rules.withOnlyCrds(outline, dropped), []);
  await releaseCrds(context, owner.name, record, dropped);
  const others = dropped.filter(({ kind }) => kind !== CRD.kind);
  await together(others.map((ref) => dropObject(context, owner, ref)));
  const pruned = { current: { ...current, hasRun: true }, previous: [], objects: refs };
  await saveRecord(context, owner.name, { ...record, ...pruned });
}

/**
 * Stops the API server from calling pods whose namespace is going. A dead webhook would refuse
 * writes, and a dead converter or aggregated API would keep every namespace from being deleted.
 * Upkeep brings them back with the namespace.
 */
export async function withdrawIfHomeless(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
): Promise<void> {
  const { client, reader, signal } = context;
  const home = context.cache(namespaceCache).get({ name: record.namespace });
  if (home && !home.metadata.deletionTimestamp) return;
  for (const outline of outlinesOf(record)) await releaseConversions(context, outline, []);
  const owner = rules.extensionOwner(extension);
  await together(
    REGISTRATIONS.flatMap((type) =>
      reader.cached
        .labelledFor(type, owner.namespace)
        .filter((live) => belongsTo(live, owner))
        .map(({ metadata }) => client.delete(type, metadata, { uid: metadata.uid, signal })),
    ),
  );
}

/**
 * Removes an extension that is being deleted, or has gone without its finalizer. What is in a
 * namespace goes by garbage collection afterwards. Custom resources always stay.
 */
export async function removeExtension(
  context: ExtensionContext,
  name: string,
  extension: ClusterExtension | undefined,
): Promise<void> {
  const { client, signal, settings } = context;
  const record = recordOf(context, name);
  const isHeld = extension?.metadata.finalizers?.includes(EXTENSION_FINALIZER);
  const namespace = record?.namespace ?? (isHeld ? extension?.spec.namespace : undefined);
  // One that vanished in a hand-over leaves what may be a CSV's by now.
  if (namespace && (extension ?? !record?.handOver))
    await uninstall(context, { kind: EXTENSION.kind, name, namespace }, record, extension);
  const stored = context.records.get(recordName(name, settings.namespace));
  if (stored) await client.delete(kinds.ConfigMap, stored.metadata, { signal });
  if (extension) await setFinalizer(context, EXTENSION, extension, EXTENSION_FINALIZER, false);
}

/** If the record was lost, labels still find the webhooks and roles. Every CRD then stays. */
async function uninstall(
  context: ExtensionContext,
  owner: OwnerName,
  record: rules.ExtensionRecord | undefined,
  extension: ClusterExtension | undefined,
): Promise<void> {
  const { client, signal } = context;
  const { name, namespace } = owner;
  const outlines = outlinesOf(record);
  const labelled = () => context.reader.cached.labelledFor(kinds.Deployment, namespace);
  const known = record
    ? outlines.flatMap(deploymentsOf)
    : labelled().map(({ metadata }) => metadata);
  const names = new Set(known.map((each) => each.name));
  const reads = [...names].map((each) =>
    client.get(kinds.Deployment, { namespace, name: each }, { metadataOnly: true, signal }),
  );
  const deployments = (await Promise.all(reads)).filter((live) => live !== undefined);
  const own = deployments.filter((live) => belongsTo(live, owner));
  // The garbage collector may have done its orphaning, and dropped its finalizer, before we look.
  const isOrphaned =
    extension?.metadata.finalizers?.includes('orphan') ||
    own.some(({ metadata }) => !metadata.ownerReferences?.length);
  if (isOrphaned) return;

  for (const outline of outlines) await releaseConversions(context, outline, []);
  const fateOf = (object: Parameters<typeof rules.fateOf>[0]) =>
    rules.fateOf(object, owner, (other) => isLive(context, other));
  await removeObjects(context, {
    owner,
    staying: [],
    decide: (found) => ({ take: found.filter((each) => fateOf(each) === 'take'), relabel: [] }),
  });
  await together(
    own.map(({ metadata }) =>
      client.delete(kinds.Deployment, metadata, { uid: metadata.uid, signal }),
    ),
  );
  // A record without an extension may be the first part of a restore, whose objects are yet to come.
  if (extension && record) await releaseCrds(context, name, record, record.objects);
}
