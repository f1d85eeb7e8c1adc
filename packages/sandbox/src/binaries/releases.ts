import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ARCHITECTURE } from './binaries.ts';
import { download, downloadChecked } from './download.ts';

/** The Kubernetes project's builds, each beside its SHA-256. Its servers are for Linux only. */
export const KUBERNETES_RELEASES = 'https://dl.k8s.io/release';

/** The release that a Kubernetes program is of, such as `1.34.3`. */
export async function versionOf(program: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, ['--version']);
  const version = /\bv(\d+\.\d+\.\d+)/.exec(stdout)?.[1];
  if (!version) throw new Error(`${program} --version does not name a Kubernetes release.`);
  return version;
}

/** Puts the kube-controller-manager that goes with `apiServer` into `directory`. */
export async function downloadControllerManager(
  releases: string,
  apiServer: string,
  directory: string,
  signal?: AbortSignal,
): Promise<void> {
  if (process.platform !== 'linux') throw new Error('It is published for Linux only.');
  const name = 'kube-controller-manager';
  const version = await versionOf(apiServer);
  const url = `${releases.replace(/\/$/, '')}/v${version}/bin/linux/${ARCHITECTURE}/${name}`;
  const [checksum = ''] = (await download(`${url}.sha256`, signal)).toString().split(/\s/);
  const bytes = await downloadChecked(url, ['sha256', checksum], signal);
  await writeFile(join(directory, name), bytes, { mode: 0o755 });
}
