import { kinds, typeMeta, type ClusterServiceVersion } from '@olm-ts/api';
import { admissionRecord, fingerprintOf, hasContent, type CopyWrite } from '@olm-ts/copied-csv';
import type { Runtime } from '../runtime/context.ts';
import { findCopy, type KnownCopy } from './copy-cache.ts';
import type { CopySpread } from './describe-copies.ts';

/**
 * Makes the planned writes, and returns the resourceVersion of the last. Each is conditional on
 * what was seen, so a real CSV that has just taken the name is never touched.
 */
export async function writeCopy(
  runtime: Runtime,
  writes: readonly CopyWrite[],
  { namespace, copy }: { readonly namespace: string; readonly copy: KnownCopy | undefined },
  { model, wanted }: Partial<CopySpread> = {},
): Promise<string | undefined> {
  const { client, signal } = runtime;
  const type = kinds.ClusterServiceVersion;
  let { uid, resourceVersion } = copy?.metadata ?? {};
  if (copy && writes.includes('delete')) {
    await client.delete(type, copy.metadata, { uid, resourceVersion, signal });
    return undefined;
  }
  if (!model || !wanted) return resourceVersion;

  const { metadata, spec, status } = model.copy;
  const name = { name: metadata.name, namespace };
  if (writes.includes('create') || writes.includes('update')) {
    const object: ClusterServiceVersion = {
      ...typeMeta(type),
      metadata: { ...metadata, ...name, uid, resourceVersion },
      spec,
    };
    let reply = await (copy
      ? client.update(object, { signal })
      : client.create(object, { signal }));
    // The cache has the reply already, which saves hashing it again.
    const written = findCopy(runtime, name)?.fingerprint;
    if (!written || !hasContent(written, wanted)) {
      const stored = fingerprintOf(reply);
      if (!hasContent(stored, wanted)) {
        const annotations = admissionRecord(wanted, stored);
        const patch = {
          metadata: { resourceVersion: reply.metadata.resourceVersion, annotations },
        };
        reply = await client.patch(type, name, patch, { signal });
      }
    }
    ({ uid, resourceVersion } = reply.metadata);
  }
  if (writes.includes('status')) {
    const object = { ...typeMeta(type), metadata: { ...name, uid, resourceVersion }, status };
    ({ resourceVersion } = (
      await client.updateStatus(object as ClusterServiceVersion, { signal })
    ).metadata);
  }
  return resourceVersion;
}
