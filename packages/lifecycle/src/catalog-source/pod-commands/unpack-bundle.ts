import { writeFile } from 'node:fs/promises';
import { readBundle, type ChunkPlace } from '@olm-ts/bundle';
import { chunkChecksum } from '@olm-ts/bundle/chunks';
import { connect } from '@olm-ts/kube';
import { bundleChunks } from '../bundles/bundle-format.ts';

/** The node copies this file into the pod's status, which the namespace's users cannot write. */
const TERMINATION_MESSAGE = '/dev/termination-log';

/** Stores the bundle in a directory as chunks. `place` is a `ChunkPlace` in JSON. */
export async function unpackBundle(directory: string, image: string, place: string): Promise<void> {
  const bundle = await readBundle(directory).catch((cause: Error) => {
    throw new Error(cause.message.replaceAll(directory, image), { cause });
  });
  const chunks = await bundleChunks({ ...bundle, image }, JSON.parse(place) as ChunkPlace);
  const client = await connect();
  try {
    // The Job's account may create these names only, which RBAC can tell for an apply alone.
    for (const chunk of chunks) await client.apply(chunk);
  } finally {
    client.close();
  }
  await writeFile(TERMINATION_MESSAGE, chunks.map(chunkChecksum)[0] ?? '');
}
