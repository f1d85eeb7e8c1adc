import { isCopiedCsv, keyOf, kinds, type Manifest, type ResourceType } from '@olm-ts/api';
import {
  changesImmutableField,
  fieldManagerOf,
  isKind,
  isMadeByOlm,
  isRoleTrace,
  mergeWithLive,
  placeObject,
  type OwnerName,
} from '@olm-ts/installer';
import { ignoring, isForbidden, satisfies, type Ensured } from '@olm-ts/kube';
import { ensureObject } from './ensure-object.ts';
import { isMadeBy } from './made-at-run-time.ts';
import type { Access, Owner, Writing } from './objects.ts';
import { recreate, spareCopyOf } from './recreate.ts';

type Written = Pick<Ensured<Manifest>, 'outcome'>;

/** Creates an object, and leaves one that exists untouched. A copied CSV only holds the name. */
export async function createUnlessPresent(
  { client, installer, create, dryRun, onWarning, signal }: Writing,
  type: ResourceType<Manifest>,
  object: Manifest,
): Promise<Written & { uid: string | undefined }> {
  const live = await client.get(type, object.metadata, { signal, metadataOnly: true });
  const isCopy = live && type.kind === kinds.ClusterServiceVersion.kind && isCopiedCsv(live);
  if (live && (!isCopy || dryRun)) {
    if (!live.metadata.deletionTimestamp) return { outcome: 'unchanged', uid: live.metadata.uid };
    throw new Error(`${type.kind} ${keyOf(live.metadata)} is still being deleted`);
  }
  if (live) await client.delete(type, live.metadata, { uid: live.metadata.uid, signal });
  const created = await (create?.(object) ??
    installer.create(object, { dryRun, onWarning, signal }));
  return { outcome: 'created', uid: created.metadata.uid };
}

/** A bundle's values for these are where they start: people fill them in or change them. */
const CONTENT = ['data', 'binaryData'];

/** Writes an object that goes with its owner, and keeps what people and other owners put into it. */
export async function writeOwned(
  writing: Writing,
  type: ResourceType<Manifest>,
  object: Manifest,
  owner: Owner | undefined,
): Promise<Written> {
  const { namespace, api, installer, dryRun, onWarning, signal } = writing;
  const desired = placeObject(object, { namespace, namespaced: type.namespaced, owner });
  const call = { fieldManager: fieldManagerOf(desired), dryRun, onWarning, signal };
  const lineage = [owner?.name, owner?.replaces];
  const isAnotherOperator = (other: OwnerName) =>
    api.exists(other) &&
    !(other.kind === api.kind && other.namespace === namespace && lineage.includes(other.name));
  const holdsContent = isKind(desired, kinds.Secret) || isKind(desired, kinds.ConfigMap);
  const spare = holdsContent && !dryRun ? spareCopyOf(installer, type, desired) : undefined;

  async function update(next: Manifest, live: Manifest): Promise<Manifest> {
    if (!changesImmutableField(next, live)) return installer.update(next, call);
    await spare?.save(next, call);
    return recreate(installer, type, { next, live }, call);
  }

  let found: Manifest | undefined;
  let stranger: Manifest | undefined;
  const ensure = (adopted?: Manifest) =>
    ensureObject(installer, type, desired, {
      ...call,
      live: adopted ?? found,
      startingValues: holdsContent ? CONTENT : [],
      mayAdopt(live) {
        if (adopted || isMadeByOlm(live, api.kind) || isKind(live, kinds.ServiceAccount))
          return true;
        if (desired.aggregationRule && isRoleTrace(live)) return true;
        stranger = live;
        return false;
      },
      carryOver: (live) => mergeWithLive(desired, live, api.kind, isAnotherOperator),
      update,
    });

  if (owner?.replaces) await spare?.restore(call);
  if (writing.readsFirst)
    found = await installer.get(type, desired.metadata, { signal }).catch(ignoring(isForbidden));
  const written = await ensure().catch(async (error: unknown): Promise<Written> => {
    if (!stranger) throw error;
    const predecessor = owner && (await api.readPredecessor(owner));
    if (predecessor && (await isMadeBy(writing, predecessor, type, stranger)))
      return ensure(stranger);
    // Somebody else's object will do as it is, if it holds what the bundle asks for.
    const unmarked = { ...desired, metadata: { name: desired.metadata.name } };
    if (satisfies(unmarked, stranger)) return { outcome: 'unchanged' };
    throw error;
  });
  await spare?.discard(call);
  return written;
}

/** What writing `object` would make of `live`, but for its owners. It only reads. */
export async function previewObject(
  { client, signal }: Access,
  type: ResourceType<Manifest>,
  object: Manifest,
  live: Manifest,
): Promise<Manifest> {
  const { namespace = '' } = live.metadata;
  const desired = placeObject(object, { namespace, namespaced: type.namespaced, owner: undefined });
  const merged = await ensureObject(client, type, desired, {
    live,
    fieldManager: fieldManagerOf(desired),
    startingValues: CONTENT,
    mayAdopt: () => true,
    update: (next) => Promise.resolve(next),
    dryRun: true,
    signal,
  });
  return merged.object;
}
