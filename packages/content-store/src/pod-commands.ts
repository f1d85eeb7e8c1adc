// What the controller's image does in the pods of the node path. Each command loads only what it needs.
import { once } from 'node:events';
import { copyFile, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { OLM_WRITER } from '@olm-ts/api';
import type { ChunkPlace } from '@olm-ts/bundle/chunks';
import { GRPC_PORT, RUNTIME_FILE } from './pods/pod-layout.ts';

/** glibc's `ld-linux-x86-64.so.2` or `ld64.so.2`, or musl's `ld-musl-aarch64.so.1`. */
const LOADER = /^ld(?:-|\d*\.so)/;

/** The node copies this file into the pod's status, which the namespace's users cannot write. */
const TERMINATION_MESSAGE = '/dev/termination-log';

/** Copies the running Node, its libraries and their loader: enough to run in an empty image. */
export async function copyRuntime(directory: string): Promise<void> {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  await copyFile(process.execPath, join(directory, RUNTIME_FILE.node));
  for (const library of sharedObjects.filter(isAbsolute)) {
    const name = basename(library);
    await copyFile(library, join(directory, LOADER.test(name) ? RUNTIME_FILE.loader : name));
  }
}

/** Stores the bundle in a directory as chunks. `place` is a `ChunkPlace` in JSON. */
export async function unpackBundle(directory: string, image: string, place: string): Promise<void> {
  const { chunkChecksum, readBundle } = await import('@olm-ts/bundle');
  const { connect } = await import('@olm-ts/kube');
  const { bundleChunks } = await import('./chunks.ts');
  const bundle = await readBundle(directory).catch((cause: Error) => {
    throw new Error(cause.message.replaceAll(directory, image), { cause });
  });
  const chunks = await bundleChunks({ ...bundle, image }, JSON.parse(place) as ChunkPlace);
  const client = await connect(OLM_WRITER);
  try {
    // The Job's account may create these names only, which RBAC can tell for an apply alone.
    for (const chunk of chunks) await client.apply(chunk);
  } finally {
    client.close();
  }
  await writeFile(TERMINATION_MESSAGE, chunks.map(chunkChecksum)[0] ?? '');
}

/** Serves a file-based catalog over gRPC until the pod is told to stop. */
export async function serveDirectory(directory: string): Promise<void> {
  const { describeProblem } = await import('@olm-ts/catalog');
  const { loadDirectoryCatalog } = await import('@olm-ts/catalog/directory');
  const { serveCatalog } = await import('@olm-ts/catalog/server');
  const catalog = await loadDirectoryCatalog(directory);
  for (const problem of catalog.problems) console.warn(describeProblem(problem));
  const server = await serveCatalog(catalog, { port: GRPC_PORT });
  await once(process, 'SIGTERM');
  await server.close();
  await catalog.close();
}
