import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, typeInCrd, type KubeObject } from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import {
  crdStateOf,
  FORCE_WRITE,
  hasWebhook,
  isReadOnly,
  isStillLost,
  lostInRoundTrip,
  READ_ONLY_MESSAGE,
  storageOf,
  storedVersionsOf,
  traceOfLoss,
  versionOf,
  withObstacle,
  withoutReopened,
  withReopened,
  withStorage,
  withWritableVersions,
  type Obstacle,
  type Crd,
} from '@olm-ts/installer/crd';
import { ApiError, ignoring, isConflict, isNotFound } from '@olm-ts/kube';
import type { Access } from '../objects.ts';
import {
  changeCrd,
  hasObjects,
  isUnreadable,
  pagesIn,
  readCrd,
  steadyMessageOf,
  untilUncontested,
  updateCrd,
} from './access.ts';

const WRITES_AT_ONCE = 8;
/** For writes that began under the former definition, and for the other API servers to catch up. */
export const SETTLE_MS = 1000;
const POLL_MS = 100;
const MAX_POLLS = 300;

export class MigrationError extends Error {
  override readonly name = 'MigrationError';
  readonly obstacle: Obstacle;

  constructor(obstacle: Obstacle) {
    super(obstacle.message);
    this.obstacle = obstacle;
  }
}

/** Throws unless the converter gives the objects in that version. */
export async function probeConverter(access: Access, crd: Crd, version: string): Promise<void> {
  try {
    await hasObjects(access, crd, version);
  } catch (error) {
    throw asMigrationError(crd, error);
  }
}

function asMigrationError({ metadata }: Crd, error: unknown): unknown {
  if (!isUnreadable(error)) return error;
  return new MigrationError({
    kind: 'ConverterFails',
    message: `the converter of ${metadata.name} does not answer: ${steadyMessageOf(error)}. Check the operator's pods`,
  });
}

/** Sends a write that changes no field for each object, and hands `inspect` the reply. */
async function touchAll(
  access: Access,
  crd: Crd,
  { version, dryRun }: { version: string; dryRun: boolean },
  inspect: (before: KubeObject, after: KubeObject) => void,
): Promise<void> {
  const { client, signal } = access;
  const definition = versionOf(crd, version);
  const force = definition && isReadOnly(definition) && { [FORCE_WRITE]: true };
  async function touch(object: KubeObject) {
    const { metadata } = object;
    const patch = { ...force, metadata: { resourceVersion: metadata.resourceVersion } };
    try {
      const reply = await client.patch(typeInCrd(crd, version), metadata, patch, {
        dryRun,
        signal,
      });
      inspect(object, reply);
    } catch (error) {
      // Somebody else has just stored it in the new version, or removed it.
      if (isConflict(error) || isNotFound(error)) return;
      if (!(error instanceof ApiError)) throw error;
      throw new MigrationError({
        kind: 'RewriteFails',
        message: `${object.kind} ${keyOf(metadata)} cannot be rewritten as ${storageOf(crd)}: ${steadyMessageOf(error)}. Correct or delete that object`,
      });
    }
  }
  try {
    for await (const page of pagesIn(access, crd, version))
      for (let at = 0; at < page.length; at += WRITES_AT_ONCE)
        await together(page.slice(at, at + WRITES_AT_ONCE).map(touch));
  } catch (error) {
    throw asMigrationError(crd, error);
  }
}

function checkRoundTrip(access: Access, crd: Crd, version: string): Promise<void> {
  const storage = storageOf(crd);
  const isHidden = crdStateOf(crd).reopened?.includes(version);
  return touchAll(access, crd, { version, dryRun: true }, (before, after) => {
    const path = lostInRoundTrip(before, after);
    if (!path) return;
    const { name, namespace, resourceVersion } = before.metadata;
    const wayOut = isHidden
      ? `${version} is not served, so any write to the object, such as a new label, gives that value up. Make one`
      : 'Remove that value';
    const witness = { name, namespace, version, storage, ...traceOfLoss(before, path, new Date()) };
    throw new MigrationError({
      kind: 'LossyConversion',
      message: `risk of data loss updating "${crd.metadata.name}": ${before.kind} ${keyOf(before.metadata)} would lose ${path} on its way from stored version ${version} to ${storage}. ${wayOut}, or choose a version that keeps ${version}`,
      witness: isHidden
        ? { ...witness, version: accessVersion(withoutReopened(crd)), resourceVersion }
        : witness,
    });
  });
}

/** A converter need not lead back to a version that is not served. Then there is no round trip. */
async function checkReopened(access: Access, crd: Crd, version: string): Promise<void> {
  const isAnswered = (error: unknown) => {
    if (error instanceof MigrationError && error.obstacle.kind === 'ConverterFails') return false;
    throw error;
  };
  if (await checkRoundTrip(access, crd, version).then(() => true, isAnswered)) return;
  // Only a converter that works otherwise, and fails here again, is taken not to know the version.
  await touchAll(access, crd, { version: accessVersion(crd), dryRun: true }, () => undefined);
  await checkRoundTrip(access, crd, version).catch(isAnswered);
}

/** Throws if an object would lose a value. A dry run goes through the storage version and back. */
export async function checkRoundTrips(access: Access, crd: Crd): Promise<void> {
  const { reopened } = crdStateOf(crd);
  for (const version of storedVersionsOf(crd)) {
    if (version === storageOf(crd) || !versionOf(crd, version)?.served) continue;
    await (reopened?.includes(version) ? checkReopened : checkRoundTrip)(access, crd, version);
  }
}

/** Throws the loss that an earlier try found, unless a change to its object may have ended it. */
export async function checkKnownLoss({ client, signal }: Access, crd: Crd, storage: string) {
  const { obstacle } = crdStateOf(crd);
  if (obstacle?.witness?.storage !== storage) return;
  const { witness } = obstacle;
  const object = await client.get(typeInCrd(crd, witness.version), witness, { signal });
  if (!object) return;
  const isUnchanged = witness.resourceVersion
    ? object.metadata.resourceVersion === witness.resourceVersion
    : isStillLost(witness, object, new Date());
  if (isUnchanged) throw new MigrationError(obstacle);
}

/** The server adopts a definition some time after it has stored it. Discovery tells when. */
async function awaitStorage({ client, signal }: Access, crd: Crd): Promise<void> {
  const { group, names } = crd.spec;
  const storage = storageOf(crd);
  const digest = createHash('sha256').update(`${group}/${storage}/${names.kind}`).digest();
  const hash = digest.subarray(0, 8).toString('base64');
  const [version = accessVersion(crd)] = crdStateOf(crd).reopened ?? [];
  const request = { method: 'GET', path: `/apis/${group}/${version}`, signal } as const;
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    const found = await client
      .request<{ resources: { name: string; storageVersionHash?: string }[] }>(request)
      .catch(ignoring(isNotFound));
    const entry = found?.resources.find(({ name }) => name === names.plural);
    if (entry && (entry.storageVersionHash ?? hash) === hash)
      return sleep(SETTLE_MS, undefined, { signal });
    await sleep(POLL_MS, undefined, { signal });
  }
  throw new Error(`The API server does not yet store ${crd.metadata.name} as ${storage}.`);
}

/** The storage version, unless it is one that is not served. */
function accessVersion({ spec }: Crd): string {
  const served = spec.versions.filter((version) => version.served);
  return (served.find(({ storage }) => storage) ?? served[0])?.name ?? '';
}

/** Changes the CRD as it is now, provided that its spec is still the same. */
async function amend(access: Access, crd: Crd, write: (live: Crd) => Promise<Crd>): Promise<Crd> {
  const isSame = (live: Crd) =>
    live.metadata.uid === crd.metadata.uid && live.metadata.generation === crd.metadata.generation;
  const written = await untilUncontested(async () => {
    const live = await readCrd(access, crd.metadata.name);
    return live && isSame(live) ? write(live) : undefined;
  });
  if (written) return written;
  const message = `CustomResourceDefinition ${crd.metadata.name} changed during its migration`;
  throw new ApiError({ code: 409, reason: 'Conflict', message });
}

async function checkSealed(access: Access, crd: Crd): Promise<Crd> {
  try {
    await checkRoundTrips(access, crd);
    return crd;
  } catch (error) {
    if (!(error instanceof MigrationError) || !error.message.includes(READ_ONLY_MESSAGE))
      throw error;
  }
  // The operator's mutating webhook strips the field that lets the dry run in.
  const open = await amend(access, crd, (live) =>
    updateCrd(access, live, withWritableVersions(live)),
  );
  await awaitStorage(access, open);
  await checkRoundTrips(access, open);
  return open;
}

/**
 * Stores every object as `storage`, and trims `storedVersions`. No object is rewritten unless all
 * survive the round trip. If one does not, a `required` move is taken back, and the cause recorded.
 */
export async function migrateStorage(
  access: Access,
  live: Crd,
  { storage, required }: { storage: string; required: boolean },
): Promise<Crd> {
  const { client, signal } = access;
  await checkKnownLoss(access, live, storage);
  const seals = required && hasWebhook(live);
  let crd = await updateCrd(access, live, withReopened(withStorage(live, storage, seals)));
  if (storedVersionsOf(crd).length === 1) return crd;
  try {
    await awaitStorage(access, crd);
    crd = await checkSealed(access, crd);
    if (crdStateOf(crd).reopened)
      crd = await amend(access, crd, (now) => updateCrd(access, now, withoutReopened(now)));
    // The second pass catches a slow write that the former definition still let through.
    for (let pass = 0; pass < 2; pass++)
      await touchAll(access, crd, { version: accessVersion(crd), dryRun: false }, () => undefined);
  } catch (error) {
    if (crdStateOf(crd).reopened) await changeCrd(access, crd.metadata.name, withoutReopened);
    if (error instanceof MigrationError && required) await giveUp(access, live, error.obstacle);
    throw error;
  }
  return amend(access, crd, (now) => {
    const status = { ...now.status, storedVersions: [storage] };
    return client.updateStatus({ ...now, status }, { signal });
  });
}

/** Gives storage back, so that the old API works as before. A killed try left its version sealed. */
function giveUp(access: Access, before: Crd, obstacle: Obstacle): Promise<void> {
  return changeCrd(access, before.metadata.name, (live) => {
    const sealed = live.spec.versions.find(
      (version) => isReadOnly(version) && storedVersionsOf(live).includes(version.name),
    );
    return withObstacle(withStorage(live, sealed?.name ?? storageOf(before), false), obstacle);
  });
}

/** Moves storage, and the objects too unless one would be harmed. Gives the CRD as it then is. */
export async function migrateIfPossible(access: Access, live: Crd, storage: string) {
  const moved = await updateCrd(access, live, withStorage(live, storage, false));
  return migrateStorage(access, moved, { storage, required: false }).catch((error: unknown) => {
    if (error instanceof MigrationError) return moved;
    throw error;
  });
}
