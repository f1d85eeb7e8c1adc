import { keyOf, kinds, typeInCrd, type ObjectName } from '@olm-ts/api';
import { isSameJson } from '@olm-ts/controller-kit';
import {
  crdOwnerOf,
  crdStateOf,
  recordedOwners,
  type CrdOwner,
  type Crd,
} from '@olm-ts/installer/crd';
import { ApiError, isForbidden, isNotFound, retryOf } from '@olm-ts/kube';
import { readExtensionOwner } from '../extension-owners.ts';
import type { Access } from '../objects.ts';

const MAX_ATTEMPTS = 20;

export const readCrd = ({ client, signal }: Access, name: string) =>
  client.get(kinds.CustomResourceDefinition, { name }, { signal });

/** Writes `next`, which was made from `live`, unless the CRD has changed since or nothing would. */
export async function updateCrd({ client, signal }: Access, live: Crd, next: Crd): Promise<Crd> {
  return isSameJson(live, next) ? live : client.update(next, { signal });
}

/** Many installs write one CRD. `attempt` reads it afresh, so losing a race only costs a turn. */
export async function untilUncontested<T>(attempt: () => Promise<T>): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (retryOf(error) !== 'after-reread' || count === MAX_ATTEMPTS) throw error;
    }
  }
}

/** Makes a change to a CRD as it is now, if it exists. */
export function changeCrd(access: Access, name: string, change: (live: Crd) => Crd): Promise<void> {
  return untilUncontested(async () => {
    const live = await readCrd(access, name);
    if (live) await updateCrd(access, live, change(live));
  });
}

export const pagesIn = ({ client, signal }: Access, crd: Crd, version: string) =>
  client.pages(typeInCrd(crd, version), { signal });

export async function hasObjects(access: Access, crd: Crd, version: string): Promise<boolean> {
  const { client, signal } = access;
  for await (const page of client.pages(typeInCrd(crd, version), { pageSize: 1, signal }))
    if (page.length > 0) return true;
  return false;
}

/** How the API server says that it could not convert, or could not start to watch for that reason. */
export const isUnreadable = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.status >= 500 || error.status === 429);

/**
 * The server's message, in words that stay the same from one try to the next, so that a retry
 * causes no write. Those for a webhook's broken connection vary, and name its ports.
 */
export const steadyMessageOf = ({ message }: Error) =>
  message.replace(/(?<=": )(EOF|(read|write) tcp .*)$/, 'the connection was closed');

async function readOwner({ client, signal }: Access, crd: Crd, key: ObjectName) {
  const { name, namespace = '' } = key;
  const readCsv = () => client.get(kinds.ClusterServiceVersion, key, { signal });
  const { definedBy } = crdStateOf(crd);
  const version = definedBy?.name === name ? definedBy.version : undefined;
  const unseen: CrdOwner = { name, namespace, version, uses: [] };
  try {
    let csv = await readCsv();
    if (!csv) {
      const extension = await readExtensionOwner({ client, signal }, crd, { name, namespace });
      if (extension) return extension;
      // A plan writes its CRDs before its CSV.
      const plans = await client.list(kinds.InstallPlan, { namespace, signal });
      const isArriving = plans.some(
        ({ spec, status }) =>
          spec.clusterServiceVersionNames.includes(name) &&
          spec.approved &&
          // One that came back from a backup has no status, and never runs.
          status !== undefined &&
          status.phase !== 'Complete',
      );
      if (isArriving) return unseen;
      csv = await readCsv();
    }
    return csv && !csv.metadata.deletionTimestamp ? crdOwnerOf(csv, crd.metadata.name) : undefined;
  } catch (error) {
    if (isForbidden(error)) return unseen;
    // A cluster that has no OLM any more.
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** The live installs that own a CRD, but for `except`. No cache is asked: it could miss a new one. */
export async function readOwners(access: Access, crd: Crd, except: ObjectName | undefined) {
  const keys = recordedOwners(crd).filter(
    (key) => key.namespace && (!except || keyOf(key) !== keyOf(except)),
  );
  const owners = await Promise.all(keys.map((key) => readOwner(access, crd, key)));
  return owners.filter((owner) => owner !== undefined);
}
