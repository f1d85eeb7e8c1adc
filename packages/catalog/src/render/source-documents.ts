import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readBundle } from '@olm-ts/bundle';
import { openImage, type PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { describeProblem } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { decodeDocument, type CatalogDocument } from '../fbc/documents.ts';
import { readDocuments, type CatalogFile } from '../fbc/read-documents.ts';
import { Budget } from '../limits.ts';
import { directoryFiles } from '../sources/directory-files.ts';
import { imageFiles, isBundleImage } from '../sources/image-files.ts';
import { Spool } from '../store/spool.ts';
import { imageFromTemplate } from './image-template.ts';
import { renderBundle } from './render-bundle.ts';

export interface SourceOptions extends PullOptions {
  /** The image of a bundle directory, with `{{.Package}}`, `{{.Name}}` and `{{.Version}}` in it. */
  readonly imageTemplate?: string | undefined;
  /** Told of what was skipped or repaired in a bundle. */
  readonly onWarning?: (message: string) => void;
}

/** The objects of a catalog or a bundle, in a directory or an image. */
export async function* sourceDocuments(
  source: string,
  options: SourceOptions,
): AsyncGenerator<CatalogDocument, void, void> {
  const { signal } = options;
  const image =
    (await sourceKindOf(source)) === 'image' ? await openImage(source, options) : undefined;
  if (image ? isBundleImage(image) : await isBundleDirectory(source)) {
    return yield await bundleDocument(source, options);
  }
  const scratch = new Spool();
  try {
    const files = await (image
      ? imageFiles(image, source, scratch, options)
      : directoryFiles(source, signal));
    yield* fileDocuments(source, files, signal);
  } finally {
    await scratch.close();
  }
}

async function isBundleDirectory(path: string): Promise<boolean> {
  const parts = ['manifests', 'metadata'].map((name) => stat(join(path, name)));
  const results = await Promise.allSettled(parts);
  return results.every((result) => result.status === 'fulfilled' && result.value.isDirectory());
}

async function bundleDocument(source: string, options: SourceOptions) {
  const bundle = await readBundle(source, options);
  for (const warning of bundle.warnings) options.onWarning?.(`${source}: ${warning}`);
  const { imageTemplate } = options;
  const image = bundle.image ?? (imageTemplate && imageFromTemplate(imageTemplate, bundle));
  return renderBundle({ ...bundle, image });
}

async function* fileDocuments(source: string, files: CatalogFile[], signal?: AbortSignal) {
  for await (const parsed of readDocuments(files, new Budget(), signal)) {
    if ('problem' in parsed) {
      const message = `Cannot render ${source}: ${describeProblem(parsed.problem)}`;
      throw new CatalogError('CATALOG_INVALID', message);
    }
    yield decodeDocument(withSortedKeys(parsed.document));
  }
}

/** opm sorts the keys of free-form values, so doing the same keeps rendered files free of noise. */
function withSortedKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const fields = value as Record<string, unknown>;
  const keys = Object.keys(fields).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(fields[key])]));
}
