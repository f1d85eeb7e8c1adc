import { execFile } from 'node:child_process';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PROGRAMS } from './binaries.ts';

/** Puts conda-forge's builds of the control plane into `directory`. */
export async function installFromConda(
  micromamba: string,
  release: string,
  directory: string,
  signal?: AbortSignal,
): Promise<void> {
  // A root of our own leaves the user's environments alone. Only three programs of it are kept.
  const root = join(directory, 'conda');
  const prefix = join(root, 'environment');
  await promisify(execFile)(
    micromamba,
    [
      ...['create', '--yes', '--quiet', '--root-prefix', root, '--prefix', prefix],
      ...['--override-channels', '--channel', 'conda-forge', '--no-deps'],
      ...[`kubernetes-server=${release}`, 'etcd>=3.4.16'],
    ],
    { signal },
  );
  for (const name of PROGRAMS) await copyFile(join(prefix, 'bin', name), join(directory, name));
  await rm(root, { recursive: true });
}
