import { once } from 'node:events';
import { describeProblem } from '@olm-ts/catalog';
import { loadDirectoryCatalog } from '@olm-ts/catalog/directory';
import { serveCatalog } from '@olm-ts/catalog/server';
import { GRPC_PORT } from '@olm-ts/content-store';

/** Serves a file-based catalog over gRPC until the pod is told to stop. */
export async function serveDirectory(directory: string): Promise<void> {
  const catalog = await loadDirectoryCatalog(directory);
  for (const problem of catalog.problems) console.warn(describeProblem(problem));
  const server = await serveCatalog(catalog, { port: GRPC_PORT });
  await once(process, 'SIGTERM');
  await server.close();
  await catalog.close();
}
