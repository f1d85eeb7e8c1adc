import type { Manifest, ResourceType } from '@olm-ts/api';
import { fieldManagerOf, placeObject } from '@olm-ts/installer';
import type { Runtime } from '@olm-ts/lifecycle';
import { ensureObject } from './ensure-object.ts';

/** What `writeOwned` would make of `live`, but for its owners. It only reads. */
export async function previewOwned(
  { client, signal }: Pick<Runtime, 'client' | 'signal'>,
  type: ResourceType<Manifest>,
  object: Manifest,
  live: Manifest,
): Promise<Manifest> {
  const { namespace = '' } = live.metadata;
  const desired = placeObject(object, { namespace, namespaced: type.namespaced, owner: undefined });
  const merged = await ensureObject(client, type, desired, {
    live,
    fieldManager: fieldManagerOf(desired),
    startingValues: ['data', 'binaryData'],
    mayAdopt: () => true,
    update: (next) => Promise.resolve(next),
    dryRun: true,
    signal,
  });
  return merged.object;
}
