import { scryptSync } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, type KubeObject, type ResourceType } from '@olm-ts/api';
import { boundedName, contentHash } from '@olm-ts/naming';
import { diff, merge, recordFields, type MergeOptions } from '@olm-ts/semantic-diff';
import { backoffMs } from './backoff.ts';
import type { KubeClient } from './client/kube-client.ts';
import type { WriteOptions } from './client/options.ts';
import { hasStatus, ignoring, isAlreadyExists, isConflict, isForbidden } from './errors.ts';

// Each writer has its own pair of annotations, whose keys start with these.
/** The record of the fields that it asked for. */
const FIELDS = 'olm.fields';
/** The hash of what it asked for together with what admission made of it. */
const ADMITTED = 'olm.admitted-hash';

/** How often an update is tried when others write between our read and our write. */
const ATTEMPTS = 10;
/** Writes come in bursts, as a Deployment's status does while it scales. Pauses outlast one. */
const PAUSE_MS = { first: 5, longest: 1000 };

/** An object is in the way, and `mayAdopt` refused it. */
export class OwnedByAnotherError extends Error {
  override readonly name = 'OwnedByAnotherError';
  readonly code = 'OWNED_BY_ANOTHER';
  readonly retry = 'slowly';

  constructor({ kind, metadata }: KubeObject) {
    super(
      `${kind} ${keyOf(metadata)} already exists and belongs to something else. ` +
        'Delete or rename it, or remove the install that it belongs to.',
    );
  }
}

export interface EnsureOptions<T> extends Pick<
  MergeOptions,
  'startingValues' | 'formerManagers' | 'previous'
> {
  /** The whole object as a cache has it. Without it, creation is tried first. */
  readonly live?: T | undefined;
  /** Whether an existing object is ours to change. If not, `OwnedByAnotherError` is thrown. */
  readonly mayAdopt: (live: T) => boolean;
  /** What to ask for instead, given what exists: for fields that cannot be changed. */
  readonly carryOver?: (live: T) => T;
  /** Whose fields these are. By default the client's, which its `userAgent` names. */
  readonly fieldManager?: string | undefined;
  /** Writes the merged object in place of a plain update, as where it has to be created anew. */
  readonly update?: (merged: T, live: T, options: WriteOptions) => Promise<T>;
  readonly dryRun?: boolean;
  readonly onWarning?: (warning: string) => void;
  readonly signal?: AbortSignal | undefined;
}

export interface Ensured<T> {
  readonly outcome: 'created' | 'updated' | 'unchanged';
  readonly object: T;
}

function annotationKey(prefix: string, fieldManager: string): string {
  return `${prefix}.${boundedName([fieldManager], { maxLength: 62 - prefix.length })}`;
}

/** The annotation in which `ensureObject` records what a writer asked for. */
export const fieldRecordKey = (fieldManager: string): string => annotationKey(FIELDS, fieldManager);

function annotationsOf({ metadata }: KubeObject, prefix: string, except?: string): string[] {
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, value]) =>
    key.startsWith(prefix) && key !== except ? [value] : [],
  );
}

function annotated<T extends KubeObject>(object: T, key: string, value: string): T {
  const annotations = { ...object.metadata.annotations, [key]: value };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Undefined if `live` differs only as admission is known to make it. Otherwise it hashes how. */
function driftOf(desired: KubeObject, live: KubeObject, ignore?: string[]) {
  const differences = diff(desired, live, { ignore });
  if (differences.length === 0) return undefined;
  const admitted = annotationsOf(live, ADMITTED);
  const hash = contentHash(differences);
  if (admitted.includes(hash)) return undefined;
  // A Secret's differences hold its values, so they are hashed as passwords are.
  if (live.kind !== 'Secret') return () => hash;
  const slowHash = () => scryptSync(hash, live.metadata.name, 16).toString('hex');
  return admitted.length > 0 && admitted.includes(slowHash()) ? undefined : slowHash;
}

/** Whether `live` differs from `desired` in no way, or only as admission made it differ. */
export function satisfies(desired: KubeObject, live: KubeObject): boolean {
  return driftOf(desired, live) === undefined;
}

/**
 * Makes an object exist as desired, with no write if it already does. What an earlier call asked
 * for and this one does not is removed, and what others added stays. What admission changes in
 * reply is recorded on the object, and is not taken for drift afterwards.
 */
export async function ensureObject<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  desired: T,
  options: EnsureOptions<T>,
): Promise<Ensured<T>> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await ensureOnce(client, type, desired, options);
    } catch (error) {
      // A caller that gave `live` may have decided by it, and must look again itself.
      if (options.live || !isConflict(error) || attempt === ATTEMPTS) throw error;
      const pauseMs = backoffMs(attempt, PAUSE_MS.first, PAUSE_MS.longest);
      await sleep(pauseMs, undefined, { signal: options.signal });
    }
  }
}

async function ensureOnce<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  desired: T,
  options: EnsureOptions<T>,
): Promise<Ensured<T>> {
  const { fieldManager = client.fieldManager, startingValues, dryRun, onWarning, signal } = options;
  const call = { fieldManager, dryRun, onWarning, signal };
  const recordKey = fieldRecordKey(fieldManager);
  const recordOf = (kept?: string[]) => recordFields(desired, { startingValues, kept });

  // Without this record, admission's change would look like drift for ever.
  async function noteAdmission(asked: T, reply: T, kept?: string[]): Promise<T> {
    const hash = dryRun ? undefined : driftOf(asked, reply, kept)?.();
    if (!hash) return reply;
    const annotations = { [annotationKey(ADMITTED, fieldManager)]: hash };
    return client.patch(type, reply.metadata, { metadata: { annotations } }, call);
  }

  let { live } = options;
  if (!live) {
    const found = await createOrFind(client, type, annotated(desired, recordKey, recordOf()), call);
    if (found.isNew)
      return { outcome: 'created', object: await noteAdmission(desired, found.object) };
    live = found.object;
  }
  if (!options.mayAdopt(live)) throw new OwnedByAnotherError(live);

  const unchanged = { outcome: 'unchanged', object: live } as const;
  const asked = options.carryOver?.(live) ?? desired;
  const record = live.metadata.annotations?.[recordKey];
  const asksTheSame = record === undefined ? !live.metadata.managedFields : record === recordOf();
  if (asksTheSame && satisfies(asked, live)) return unchanged;

  const { object, kept, removesEntries } = merge(
    asked,
    await withManagedFields(client, type, live, signal),
    { ...options, fieldManager, record, otherRecords: annotationsOf(live, FIELDS, recordKey) },
  );
  // An object with no record gets one with the first write that it needs anyway.
  const isOnRecord = record === undefined ? !removesEntries : record === recordOf(kept);
  if (isOnRecord && !driftOf(asked, live, kept)) return unchanged;

  const { managedFields, ...metadata } = object.metadata;
  const merged = annotated({ ...object, metadata }, recordKey, recordOf(kept));
  const reply = await (options.update?.(merged, live, call) ?? client.update(merged, call));
  return { outcome: 'updated', object: await noteAdmission(asked, reply, kept) };
}

async function createOrFind<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  desired: T,
  call: WriteOptions,
): Promise<{ object: T; isNew: boolean }> {
  try {
    return { object: await client.create(desired, call), isNew: true };
  } catch (error) {
    // Quotas, node ports and cluster IPs are checked before the server finds the name taken.
    if (!isAlreadyExists(error) && !hasStatus(error, 403, 422)) throw error;
    const object = await client.get(type, desired.metadata, call).catch((reading: unknown) => {
      throw isAlreadyExists(error) ? reading : error;
    });
    if (!object) throw error;
    return { object, isNew: false };
  }
}

/** Caches drop the server's account of who set what, so it is read when a write may be due. */
async function withManagedFields<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  live: T,
  signal: AbortSignal | undefined,
): Promise<T> {
  if (live.metadata.managedFields) return live;
  // A writer that may only list and watch goes by its record alone.
  const found = await client
    .get(type, live.metadata, { metadataOnly: true, signal })
    .catch(ignoring(isForbidden));
  const managedFields = found?.metadata.managedFields;
  return { ...live, metadata: { ...live.metadata, managedFields } };
}
