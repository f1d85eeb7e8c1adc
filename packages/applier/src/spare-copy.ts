// An immutable Secret or ConfigMap is changed by deleting it and creating it again. A spare copy
// keeps what people put into it, should we be stopped in between.
import type { Manifest, ResourceType } from '@olm-ts/api';
import {
  ignoring,
  isAlreadyExists,
  isForbidden,
  type KubeClient,
  type WriteOptions,
} from '@olm-ts/kube';
import { boundedName } from '@olm-ts/naming';
import { asNew } from './recreate.ts';

export function spareCopyOf(client: KubeClient, type: ResourceType<Manifest>, object: Manifest) {
  const { name, namespace } = object.metadata;
  const spare = { namespace, name: boundedName([name, 'spare']) };
  let exists = false;

  async function discard(options: WriteOptions): Promise<void> {
    if (exists) await client.delete(type, spare, options);
    exists = false;
  }

  return {
    discard,

    async save(next: Manifest, options: WriteOptions): Promise<void> {
      await discard(options);
      await client.create(asNew(next, spare.name), options);
      exists = true;
    },

    /** Finishes what an earlier attempt left undone. */
    async restore(options: WriteOptions): Promise<void> {
      const saved = await client.get(type, spare, options).catch(ignoring(isForbidden));
      if (!saved) return;
      exists = true;
      await client.create(asNew(saved, name), options).catch(ignoring(isAlreadyExists));
    },
  };
}
