import { ownedCrdNamesOf, type ClusterServiceVersion } from '@olm-ts/api';
import {
  afterChange,
  crdOwnerOf,
  dueChange,
  hasWebhook,
  needsMigration,
  storageOf,
  storageOnLeaving,
  versionsToProbe,
  withConverter,
  withObstacle,
  withoutConverter,
  withoutUnfinishedChange,
  type CrdOwner,
  type Crd,
} from '@olm-ts/installer/crd';
import type { Access } from '../objects.ts';
import { changeCrd, readCrd, readOwners, untilUncontested, updateCrd } from './access.ts';
import {
  migrateIfPossible,
  migrateStorage,
  MigrationError,
  probeConverter,
} from './migrate-storage.ts';

/**
 * Makes the change that waits for `owner`, whose pods now run: storage moves, and old versions go.
 * False if something is in the way, which is then recorded on the CRD.
 */
export function finishCrd(
  access: Access,
  name: string,
  owner: CrdOwner | undefined,
): Promise<boolean> {
  const dueOn = async (crd: Crd) => dueChange(crd, owner, await readOwners(access, crd, owner));
  return untilUncontested(async () => {
    const live = await readCrd(access, name);
    const due = live && (await dueOn(live));
    if (!due) return true;
    const required = needsMigration(live, due);
    let crd = live;
    try {
      for (const version of versionsToProbe(live, due)) await probeConverter(access, live, version);
      const { storage } = due;
      if (required) crd = await migrateStorage(access, live, { storage, required });
      // Objects move even if their version stays, so that they outlast a converter that dies.
      else if (hasWebhook(live)) crd = await migrateIfPossible(access, live, storage);
    } catch (error) {
      if (!(error instanceof MigrationError)) throw error;
      const now = await readCrd(access, name);
      if (now) await updateCrd(access, now, withObstacle(now, error.obstacle));
      return false;
    }
    // Another install may have come to use an old version meanwhile.
    const stillDue = crd === live ? due : await dueOn(crd);
    if (stillDue) await updateCrd(access, crd, afterChange(crd, stillDue, owner));
    return true;
  });
}

/** Serves again what was withdrawn when `owner`'s converter left. */
export function resumeCrd(access: Access, name: string, owner: CrdOwner): Promise<void> {
  return changeCrd(access, name, (live) => withConverter(live, owner));
}

async function releaseCrd(access: Access, name: string, leaving: CrdOwner, known: CrdOwner[]) {
  let crd = await readCrd(access, name);
  if (!crd) return;
  // The caller knows best who stays in the leaving operator's own namespace.
  const elsewhere = (await readOwners(access, crd, leaving)).filter(
    ({ namespace }) => namespace !== leaving.namespace,
  );
  const remaining = [...known, ...elsewhere];
  const storage = storageOnLeaving(crd, leaving, remaining);
  if (!storage) return updateCrd(access, crd, withoutUnfinishedChange(crd, leaving, remaining));
  try {
    if (storage === storageOf(crd)) crd = await migrateIfPossible(access, crd, storage);
    else {
      await probeConverter(access, crd, storage);
      crd = await migrateStorage(access, crd, { storage, required: true });
    }
  } catch (error) {
    if (!(error instanceof MigrationError)) throw error;
    crd = await readCrd(access, name);
  }
  if (crd) await updateCrd(access, crd, withoutConverter(crd, remaining));
}

/**
 * Frees a leaving operator's CRDs from its converter: their objects move to the storage version,
 * and the others stop being served. Call it while the pods still run. If they do not, it still
 * returns, and nothing is lost.
 */
export async function releaseConversions(
  access: Access,
  csv: ClusterServiceVersion,
  remaining: readonly ClusterServiceVersion[],
): Promise<void> {
  for (const name of ownedCrdNamesOf(csv)) {
    const leaving = crdOwnerOf(csv, name);
    if (!leaving.converter) continue;
    const known = remaining.map((other) => crdOwnerOf(other, name));
    await untilUncontested(() => releaseCrd(access, name, leaving, known));
  }
}
