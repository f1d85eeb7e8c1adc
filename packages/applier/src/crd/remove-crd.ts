import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '@olm-ts/api';
import {
  isReadOnly,
  storageOf,
  versionOf,
  withoutWrites,
  withWritableVersions,
  type Crd,
  type CrdOwner,
} from '@olm-ts/installer/crd';
import type { Access } from '../objects.ts';
import { removeAsSeen } from '../recreate.ts';
import { changeCrd, hasObjects, isUnreadable, readCrd, readOwners, updateCrd } from './access.ts';
import { SETTLE_MS } from './migrate-storage.ts';

/** Tells this seal from that of a migration, should we be stopped before it is lifted. */
const SEALED = 'olm.sealed-for-removal';

function annotated(crd: Crd, value: string | undefined): Crd {
  const { [SEALED]: _, ...rest } = crd.metadata.annotations ?? {};
  const annotations = value ? { ...rest, [SEALED]: value } : rest;
  return { ...crd, metadata: { ...crd.metadata, annotations } };
}

/** Objects that cannot be read count as there. */
async function isEmpty(access: Access, crd: Crd): Promise<boolean> {
  const version = [versionOf(crd, storageOf(crd)), ...crd.spec.versions].find((it) => it?.served);
  if (!version) return false;
  try {
    return !(await hasObjects(access, crd, version.name));
  } catch (error) {
    if (isUnreadable(error)) return false;
    throw error;
  }
}

/**
 * Deletes a CRD if it holds no objects, and says whether it has gone. It is closed to writes first
 * and then counted again, so that an object that is created meanwhile is refused, and never lost.
 * `mayGo` is asked both times, with the live installs that ship it. By default there must be none.
 */
export async function removeCrdIfEmpty(
  access: Access,
  name: string,
  mayGo = (owners: readonly CrdOwner[]) => owners.length === 0,
): Promise<boolean> {
  const isSpare = async (crd: Crd) =>
    mayGo(await readOwners(access, crd, undefined)) && isEmpty(access, crd);
  const live = await readCrd(access, name);
  if (!live || live.metadata.deletionTimestamp) return true;
  const wasSealed = live.metadata.annotations?.[SEALED] !== undefined;
  if (!wasSealed && live.spec.versions.some(isReadOnly)) return false;
  if (await isSpare(live)) {
    const sealed = await updateCrd(access, live, annotated(withoutWrites(live), 'true'));
    await sleep(SETTLE_MS, undefined, { signal: access.signal });
    const now = await readCrd(access, name);
    if (!now) return true;
    if (now.metadata.generation === sealed.metadata.generation && (await isSpare(now))) {
      await removeAsSeen(access, kinds.CustomResourceDefinition, now);
      return true;
    }
  } else if (!wasSealed) return false;
  await changeCrd(access, name, (crd) => annotated(withWritableVersions(crd), undefined));
  return false;
}
