import { kinds, typeMeta, type ClusterServiceVersion } from '@olm-ts/api';
import {
  admissionRecord,
  fingerprintOf,
  hasContent,
  type CopyPlan,
  type CopyWrite,
} from '@olm-ts/copied-csv';
import type { Runtime } from '../runtime/context.ts';
import { findCopy } from './copy-cache.ts';

/**
 * Makes the planned writes, and returns the resourceVersion of the last. Each is conditional on
 * what was seen, so a real CSV that has just taken the name is never touched.
 */
export async function writeCopy(
  runtime: Runtime,
  writes: readonly CopyWrite[],
  name: { readonly name: string; readonly namespace: string },
  { model, wanted }: Partial<CopyPlan> = {},
): Promise<string | undefined> {
  const { client, signal } = runtime;
  const type = kinds.ClusterServiceVersion;
  const copy = findCopy(runtime, name);
  let { uid, resourceVersion } = copy?.metadata ?? {};
  if (copy && writes.includes('delete')) {
    await client.delete(type, copy.metadata, { uid, resourceVersion, signal });
    return undefined;
  }
  if (!model || !wanted) return resourceVersion;

  const { spec, status } = model.copy;
  if (writes.includes('create') || writes.includes('update')) {
    const metadata = { ...model.copy.metadata, ...name, uid, resourceVersion };
    const object = { ...typeMeta(type), metadata, spec };
    const reply = await client[copy ? 'update' : 'create'](object, { signal });
    ({ uid, resourceVersion } = reply.metadata);
    // The cache has the reply already, which saves hashing it again.
    const cached = findCopy(runtime, name)?.fingerprint;
    const stored = cached && hasContent(cached, wanted) ? cached : fingerprintOf(reply);
    if (!hasContent(stored, wanted)) {
      const patch = { metadata: { resourceVersion, annotations: admissionRecord(wanted, stored) } };
      ({ resourceVersion } = (await client.patch(type, name, patch, { signal })).metadata);
    }
  }
  if (!writes.includes('status')) return resourceVersion;
  const object = { ...typeMeta(type), metadata: { ...name, uid, resourceVersion }, status };
  const reply = await client.updateStatus(object as ClusterServiceVersion, { signal });
  return reply.metadata.resourceVersion;
}
