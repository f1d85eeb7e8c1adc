import { kinds, type ConfigMap } from '@olm-ts/api';
import { chunkNames, joinChunks } from '@olm-ts/bundle/chunks';
import type { KubeClient } from '@olm-ts/kube';

/** Fetches the other chunks of a set. `onChunk` sees each, and may throw to stop. */
export async function fetchChunks(
  client: KubeClient,
  first: ConfigMap,
  signal: AbortSignal,
  onChunk?: (chunk: ConfigMap) => void,
): Promise<ConfigMap[]> {
  const { namespace } = first.metadata;
  const chunks = [first];
  for (const name of chunkNames(first).slice(1)) {
    const chunk = await client.get(kinds.ConfigMap, { name, namespace }, { signal });
    if (!chunk) continue;
    onChunk?.(chunk);
    chunks.push(chunk);
  }
  return chunks;
}

export async function readChunks(
  client: KubeClient,
  first: ConfigMap,
  signal: AbortSignal,
): Promise<Buffer> {
  return joinChunks(await fetchChunks(client, first, signal));
}
