import { ownedCrdNamesOf, type ClusterServiceVersion } from '@olm-ts/api';
import {
  crdOwnerOf,
  storageOnLeaving,
  storageOf,
  withoutConverter,
  withoutUnfinishedChange,
  type CrdOwner,
} from '@olm-ts/installer/crd';
import type { Access } from '../objects.ts';
import { readCrd, readOwners, untilUncontested, updateCrd } from './access.ts';
import {
  migrateIfPossible,
  migrateStorage,
  MigrationError,
  probeConverter,
} from './migrate-storage.ts';

async function releaseCrd(access: Access, name: string, leaving: CrdOwner, known: CrdOwner[]) {
  let crd = await readCrd(access, name);
  if (!crd) return;
  // The caller knows best who stays in the leaving operator's own namespace.
  const elsewhere = (await readOwners(access, crd, leaving)).filter(
    ({ namespace }) => namespace !== leaving.namespace,
  );
  const remaining = [...known, ...elsewhere];
  const storage = storageOnLeaving(crd, leaving, remaining);
  if (!storage) {
    await updateCrd(access, crd, withoutUnfinishedChange(crd, leaving, remaining));
    return;
  }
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
