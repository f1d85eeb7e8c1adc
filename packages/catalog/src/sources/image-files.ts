import { posix } from 'node:path';
import type { Image, PullOptions } from '@olm-ts/oci';
import type { Catalog } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { loadThroughCache, type CacheOptions } from '../fbc/cached-load.ts';
import { IgnoreRules, selectFiles } from '../fbc/index-ignore.ts';
import type { Inspect, LoadFilesOptions } from '../fbc/load-files.ts';
import { stashFile, type CatalogFile } from '../fbc/read-documents.ts';
import { Budget, CATALOG_LIMITS } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import { Spool } from '../store/spool.ts';
import { quote } from '../wording.ts';

export const CONFIGS_LABEL = 'operators.operatorframework.io.index.configs.v1';
const DATABASE_LABEL = 'operators.operatorframework.io.index.database.v1';
const BUNDLE_LABEL = 'operators.operatorframework.io.bundle.package.v1';
/** What is noted of each file, beside its path. */
const FILE_BYTES = 768;

/** Other files are mostly there to be ignored, so they wait until every `.indexignore` is known. */
const LIKELY_CATALOG_FILE = /\.(json|ya?ml)$/;

export interface ImageCatalogOptions
  extends PullOptions, CacheOptions, Pick<LoadFilesOptions, 'meter' | 'ignoresHeads'> {
  /** Where in the image the catalog is. By default, the image's label says. */
  readonly directory?: string | undefined;
}

/** Parses files as they arrive. No catalog is given unless every layer then matches its digest. */
export async function loadImage(
  reference: string,
  options: ImageCatalogOptions,
  inspect?: Inspect,
): Promise<Catalog> {
  const { openImage } = await import('@olm-ts/oci');
  // This logs in and runs `checkImage`, whatever the cache holds.
  const image = await openImage(reference, options);
  const rules = new IgnoreRules(options.meter);

  async function* files(): AsyncGenerator<CatalogFile> {
    const scratch = new Spool(options.meter);
    const waiting = [];
    try {
      for await (const file of arrivingFiles(image, reference, options)) {
        if (await rules.take(file)) continue;
        const isLikely = LIKELY_CATALOG_FILE.test(file.path) && !rules.isIgnored(file.path);
        if (isLikely && !inspect) yield file;
        else waiting.push(await stashFile(file, scratch));
      }
      const pace = createPacer(options);
      for (const file of waiting) {
        if (!rules.isIgnored(file.path)) yield file;
        await pace();
      }
    } finally {
      await scratch.close();
    }
  }

  const digestOf = () => `${image.digest} ${options.directory ?? ''}`;
  const catalog = await loadThroughCache(
    { key: reference, currentDigest: digestOf, digestOf, files },
    { ...options, inspect, isIgnored: rules.isIgnored },
  );
  return { ...catalog, digest: image.digest };
}

export function isBundleImage({ labels }: Image): boolean {
  return labels[CONFIGS_LABEL] === undefined && labels[BUNDLE_LABEL] !== undefined;
}

/** Copies the files of the catalog in an image to `scratch`, for a reader that passes them on. */
export async function imageFiles(
  image: Image,
  reference: string,
  scratch: Spool,
  options: ImageCatalogOptions,
): Promise<CatalogFile[]> {
  const files = [];
  for await (const file of arrivingFiles(image, reference, options))
    files.push(await stashFile(file, scratch));
  return selectFiles(files, options);
}

async function* arrivingFiles(
  image: Image,
  reference: string,
  { signal, meter, directory = image.labels[CONFIGS_LABEL] }: ImageCatalogOptions,
): AsyncGenerator<CatalogFile> {
  if (directory === undefined) throw notFileBased(image, reference);
  const root = posix.join('/', directory, '/').slice(1);
  const limits = { maxBytes: CATALOG_LIMITS.totalBytes, maxFiles: CATALOG_LIMITS.files };
  const budget = new Budget(meter);
  const pace = createPacer({ signal, meter });
  let isEmpty = true;
  for await (const { path, size, content } of image.files((it) => it.startsWith(root), limits)) {
    budget.keep(FILE_BYTES + 2 * path.length);
    isEmpty = false;
    async function* chunks() {
      for await (const { buffer, byteOffset, byteLength } of content) {
        await pace();
        yield Buffer.from(buffer, byteOffset, byteLength);
      }
    }
    yield { path: path.slice(root.length), size, chunks };
  }
  if (isEmpty) {
    throw new CatalogError(
      'CATALOG_NOT_FILE_BASED',
      `Image ${reference} has no files in ${quote(directory)}. ` +
        `Copy the catalog there, or correct the label ${CONFIGS_LABEL}.`,
    );
  }
}

function notFileBased(image: Image, reference: string): CatalogError {
  let why = `lacks the label ${CONFIGS_LABEL}. Add it, or run the image and read it over gRPC.`;
  if (isBundleImage(image)) why = 'is a bundle. Give a catalog that lists it.';
  else if (image.labels[DATABASE_LABEL] !== undefined)
    why = 'is a SQLite index. Run it and read it over gRPC.';
  return new CatalogError('CATALOG_NOT_FILE_BASED', `Image ${reference} ${why}`);
}
