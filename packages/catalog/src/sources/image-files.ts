import { posix } from 'node:path';
import type { Image, PullOptions } from '@olm-ts/oci';
import type { Catalog, LoadOptions } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { selectFiles } from '../fbc/index-ignore.ts';
import { loadFiles, type Inspect } from '../fbc/load-files.ts';
import type { CatalogFile } from '../fbc/read-documents.ts';
import { Budget, CATALOG_LIMITS } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import { Spool } from '../store/spool.ts';
import { quote } from '../wording.ts';

export const CONFIGS_LABEL = 'operators.operatorframework.io.index.configs.v1';
const DATABASE_LABEL = 'operators.operatorframework.io.index.database.v1';
const BUNDLE_LABEL = 'operators.operatorframework.io.bundle.package.v1';
/** What is noted of each file, beside its path. */
const FILE_BYTES = 256;

export interface ImageCatalogOptions extends PullOptions, Pick<LoadOptions, 'meter'> {
  /** Where in the image the catalog is. By default, the image's label says. */
  readonly directory?: string | undefined;
}

export async function loadImage(
  reference: string,
  options: ImageCatalogOptions,
  inspect?: Inspect,
): Promise<Catalog> {
  const { signal, meter } = options;
  const { openImage } = await import('@olm-ts/oci');
  const image = await openImage(reference, options);
  const scratch = new Spool(meter);
  try {
    const files = await imageFiles(image, reference, scratch, options);
    return { ...(await loadFiles(files, { signal, meter, inspect })), digest: image.digest };
  } finally {
    await scratch.close();
  }
}

export function isBundleImage({ labels }: Image): boolean {
  return labels[CONFIGS_LABEL] === undefined && labels[BUNDLE_LABEL] !== undefined;
}

/**
 * Copies the files of the catalog in an image to `scratch`. They cannot be parsed as they arrive:
 * an `.indexignore` may come last, and nothing is to be trusted until the layer's digest is checked.
 */
export async function imageFiles(
  image: Image,
  reference: string,
  scratch: Spool,
  { signal, meter, directory = image.labels[CONFIGS_LABEL] }: ImageCatalogOptions,
): Promise<CatalogFile[]> {
  if (directory === undefined) throw notFileBased(image, reference);
  const root = posix.join('/', directory, '/').slice(1);
  const limits = { maxBytes: CATALOG_LIMITS.totalBytes, maxFiles: CATALOG_LIMITS.files };
  const files: CatalogFile[] = [];
  const budget = new Budget(meter);
  const pace = createPacer({ signal, meter });
  const chosen = image.files((path) => path.startsWith(root), limits);
  for await (const { path, size, content } of chosen) {
    const span = { offset: scratch.length, length: size };
    budget.keep(FILE_BYTES + 2 * path.length);
    for await (const chunk of content) {
      await pace();
      await scratch.append(chunk);
    }
    files.push({ path: path.slice(root.length), chunks: () => scratch.stream(span) });
  }
  if (files.length === 0) {
    throw new CatalogError(
      'CATALOG_NOT_FILE_BASED',
      `Image ${reference} has no files in ${quote(directory)}. ` +
        `Copy the catalog there, or correct the label ${CONFIGS_LABEL}.`,
    );
  }
  return selectFiles(files, { signal, meter });
}

function notFileBased(image: Image, reference: string): CatalogError {
  let why = `lacks the label ${CONFIGS_LABEL}. Add it, or run the image and read it over gRPC.`;
  if (isBundleImage(image)) why = 'is a bundle. Give a catalog that lists it.';
  else if (image.labels[DATABASE_LABEL] !== undefined)
    why = 'is a SQLite index. Run it and read it over gRPC.';
  return new CatalogError('CATALOG_NOT_FILE_BASED', `Image ${reference} ${why}`);
}
