import { readdir, readFile } from 'node:fs/promises';
import { OciError, parseReference, resolveDigest, type PullOptions } from '@olm-ts/oci';
import { pushImage, pushPortableImage } from '@olm-ts/oci/push';
import { localNodeFiles, NODE_PATH } from './local-node.ts';

const DIST = new URL('../../apps/controller/dist/', import.meta.url);

/** The Dockerfile repeats these, and a test keeps the two alike. */
export const BASE_IMAGE =
  'docker.io/library/node:24.22.1-slim@sha256:55fb5f5a527ea2c5c4a95f963e48ef90aa38c7b346054fdc8ee9957a2b55d205';
export const NODE_FLAGS = [
  '--max-semi-space-size=4',
  // By default V8 lets the heap grow to four times what is live before it collects.
  '--heap-growing-percent=50',
  // Work comes in short bursts, in which inlining costs the compiler more time than it saves.
  '--no-turbo-inlining',
];
export const RUN_CONFIG = {
  User: '65532:65532',
  Entrypoint: [NODE_PATH, ...NODE_FLAGS, '/app/main.js'],
  // With a fixed threshold, glibc gives each large buffer back to the system when it is freed.
  Env: ['HOME=/tmp', 'MALLOC_ARENA_MAX=1', 'MALLOC_MMAP_THRESHOLD_=131072', 'NODE_ENV=production'],
  Cmd: [],
};

/** Pushes the local Node under its own tag beside `reference`, and returns that image. */
export async function pushLocalNode(reference: string, options: PullOptions): Promise<string> {
  const { registry, repository } = parseReference(reference);
  const base = `${registry}/${repository}:node-${process.version}`;
  await pushImage(base, { files: await localNodeFiles() }, options);
  return base;
}

/** `wanted` if it can be pulled; otherwise the local Node. */
export async function chooseBase(
  wanted: string,
  reference: string,
  options: PullOptions,
  onFallback: (cause: Error) => void,
): Promise<string> {
  try {
    await resolveDigest(wanted, options);
    return wanted;
  } catch (error) {
    if (!(error instanceof OciError)) throw error;
    onFallback(error);
    return pushLocalNode(reference, options);
  }
}

/** Pushes the built controller on top of `base`, for amd64 and arm64 as far as that has them. */
export async function pushController(
  reference: string,
  base: string,
  options: PullOptions,
): ReturnType<typeof pushPortableImage> {
  const files: Record<string, Buffer | string> = { '/app/package.json': '{"type":"module"}\n' };
  for (const name of await readdir(DIST))
    files[`/app/${name}`] = await readFile(new URL(name, DIST));
  return pushPortableImage(reference, { base, files, config: RUN_CONFIG }, options);
}
