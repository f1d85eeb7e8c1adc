import type { CustomResourceDefinition } from '@olm-ts/api';
import {
  afterChange,
  dueChange,
  hasWebhook,
  needsMigration,
  versionsToProbe,
  withConverter,
  withObstacle,
  type CrdOwner,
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
  const dueOn = async (crd: CustomResourceDefinition) =>
    dueChange(crd, owner, await readOwners(access, crd, owner));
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
