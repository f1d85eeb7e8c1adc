import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  archiveFiles,
  openImage,
  openImageArchive,
  type Image,
  type ImageFile,
  type PullOptions,
} from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { BundleError } from './errors.ts';

const LIMITS = { maxBytes: 64 * 2 ** 20, maxFiles: 5000 };
const FOLDERS = ['manifests', 'metadata'];
const IN_BUNDLE = /^(?:manifests|metadata)\//;
const CATALOG_LABEL = /^operators\.operatorframework\.io\.index\./;

/** The files of a bundle, before anything is made of them. */
export interface BundleSource {
  /** What to call it in messages. */
  readonly name: string;
  /** By path, such as `manifests/csv.yaml`. A subdirectory of a directory ends in a slash. */
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly image?: string;
  readonly digest?: string;
}

function notABundle(name: string, problem: string, remedy: string): BundleError {
  return new BundleError('NOT_A_BUNDLE', `${name} is not a bundle: ${problem}. ${remedy}.`);
}

async function collect(stream: AsyncIterable<ImageFile>): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  for await (const { path, content } of stream) files.set(path, await buffer(content));
  return files;
}

function absentIfMissing(error: NodeJS.ErrnoException): undefined {
  if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(error.code ?? '')) return undefined;
  throw error;
}

async function directoryFiles(root: string, { signal }: PullOptions) {
  const files = new Map<string, Uint8Array>();
  let bytes = 0;
  for (const folder of FOLDERS) {
    for (const name of (await readdir(join(root, folder)).catch(absentIfMissing)) ?? []) {
      const path = join(root, folder, name);
      // An editor's lock file is a hidden link to nowhere.
      const info = await stat(path).catch(name.startsWith('.') ? absentIfMissing : undefined);
      if (!info?.isFile()) {
        files.set(`${folder}/${name}/`, new Uint8Array());
        continue;
      }
      bytes += info.size;
      if (bytes > LIMITS.maxBytes || files.size >= LIMITS.maxFiles) {
        throw new BundleError(
          'BUNDLE_TOO_LARGE',
          `${root} is over the limit of ${LIMITS.maxBytes / 2 ** 20} MiB or ` +
            `${LIMITS.maxFiles} files. Remove what is not a manifest.`,
        );
      }
      files.set(`${folder}/${name}`, await readFile(path, { signal }));
    }
  }
  return files;
}

function imageFiles(name: string, image: Image) {
  if (Object.keys(image.labels).some((label) => CATALOG_LABEL.test(label))) {
    throw notABundle(name, 'it is a catalog image', 'Give one of the bundle images that it lists');
  }
  return collect(image.files((path) => IN_BUNDLE.test(path), LIMITS));
}

/** A tar holds a bundle at its root, or in one directory at any depth. */
async function tarFiles(path: string, { signal }: PullOptions) {
  const inSomeBundle = (file: string) => /(^|\/)(manifests|metadata)\//.test(file);
  const all = await collect(archiveFiles(path, inSomeBundle, { ...LIMITS, signal }));
  const rootsOf = (folder: string) =>
    new Set([...all.keys()].map((file) => new RegExp(`^(|.*?/)${folder}/`).exec(file)?.[1]));
  const withMetadata = rootsOf('metadata');
  const candidates = [...rootsOf('manifests')].filter((root) => root !== undefined);
  const roots = candidates.filter((root) => withMetadata.has(root));
  if (roots.length > 1) {
    const listed = roots.slice(0, 3).join(', ');
    throw notABundle(path, `it holds ${roots.length} bundles (${listed})`, 'Pack only one');
  }
  const root = roots[0] ?? candidates[0] ?? '';
  const inside = [...all].filter(([file]) => file.startsWith(root));
  return new Map(inside.map(([file, bytes]) => [file.slice(root.length), bytes]));
}

async function localFiles(path: string, options: PullOptions) {
  const info = await stat(path).catch(absentIfMissing);
  if (!info) return undefined;
  if (info.isDirectory()) return directoryFiles(path, options);
  const image = await openImageArchive(path, options);
  return image ? imageFiles(path, image) : tarFiles(path, options);
}

/** Pulls an image. Unlike `loadSource`, it never looks at this machine's files. */
export async function pullSource(reference: string, options: PullOptions): Promise<BundleSource> {
  const image = await openImage(reference, options);
  const files = await imageFiles(reference, image);
  return { name: reference, files, image: reference, digest: image.digest };
}

/** Reads a directory or an archive if there is one at that path, and else pulls an image. */
export async function loadSource(source: string, options: PullOptions): Promise<BundleSource> {
  if ((await sourceKindOf(source)) === 'image') return pullSource(source, options);
  const files = await localFiles(source, options).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error;
    const message = `Cannot read ${error.path ?? source} (${error.code}). Check that it is readable.`;
    throw new BundleError('SOURCE_NOT_FOUND', message, { cause: error });
  });
  if (files && options.checkImage) {
    const message = `${source} is not in a registry, so it has no signature to check. Name a signed image, or no signer.`;
    throw new BundleError('SOURCE_NOT_FOUND', message);
  }
  if (files) return { name: source, files };
  throw new BundleError(
    'SOURCE_NOT_FOUND',
    `There is no directory or archive "${source}", and it does not name an image. ` +
      'Check the path, or write the image as host/path:tag in lower case.',
  );
}

/** Throws unless there are files in both of a bundle's directories. */
export function assertBundleLayout({ name, files }: BundleSource): void {
  const paths = [...files.keys()];
  const missing = FOLDERS.filter((folder) => !paths.some((path) => path.startsWith(`${folder}/`)));
  if (missing.length === 0) return;
  throw notABundle(
    name,
    `it has no ${missing.map((folder) => `${folder}/`).join(' or ')} directory with files in it`,
    'Give the directory, archive or image that holds manifests/ and metadata/annotations.yaml',
  );
}
