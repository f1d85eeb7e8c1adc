import { createWriteStream } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { ARCHITECTURE, PROGRAMS } from './binaries.ts';
import { download, downloadChecked, nameOf } from './download.ts';

/** The Kubernetes project's list of envtest archives and their SHA-512 sums. */
export const ENVTEST_INDEX =
  'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';

interface Archive {
  readonly hash: string;
  readonly selfLink: string;
}

interface Index {
  readonly releases?: Record<string, Record<string, Archive>>;
}

/** Puts envtest's etcd and kube-apiserver into `directory`. It has no controller manager. */
export async function downloadEnvtest(
  indexUrl: string,
  release: string,
  directory: string,
  signal?: AbortSignal,
): Promise<void> {
  const { load } = await import('js-yaml');
  const index = load((await download(indexUrl, signal)).toString()) as Index | undefined;
  const platform = `${process.platform}-${ARCHITECTURE}`;
  const archive = newestArchive(index?.releases ?? {}, release, platform);
  if (!archive) {
    throw new Error(`${nameOf(new URL(indexUrl))} lists no Kubernetes ${release} for ${platform}.`);
  }
  const bytes = await downloadChecked(archive.selfLink, ['sha512', archive.hash], signal);
  await extractPrograms(bytes, directory);
}

function newestArchive(releases: Required<Index>['releases'], release: string, platform: string) {
  return Object.keys(releases)
    .filter((version) => [version, version.replace(/\.\d+$/, '')].includes(`v${release}`))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((version) => releases[version]?.[`envtest-${version}-${platform}.tar.gz`])
    .find(Boolean);
}

async function extractPrograms(archive: Buffer, directory: string): Promise<void> {
  // Once bundled, a CommonJS package has only its default export.
  const { extract } = (await import('tar-stream')).default;
  const entries = extract();
  const writePrograms = async () => {
    for await (const entry of entries) {
      const name = basename(entry.header.name);
      if (PROGRAMS.some((program) => program === name)) {
        await pipeline(entry, createWriteStream(join(directory, name), { mode: 0o755 }));
      } else {
        entry.resume();
      }
    }
  };
  await Promise.all([pipeline([archive], createGunzip(), entries), writePrograms()]);
}
