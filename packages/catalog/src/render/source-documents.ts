import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readBundle, type Bundle } from '@olm-ts/bundle';
import { isReference, openImage, type DigestCache, type PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { describeProblem } from '../catalog.ts';
import { refuse } from '../errors.ts';
import { decodeDocument, type CatalogDocument } from '../fbc/documents.ts';
import { readDocuments, type CatalogFile } from '../fbc/read-documents.ts';
import { Budget } from '../limits.ts';
import { directoryFiles } from '../sources/directory-files.ts';
import { imageFiles, isBundleImage } from '../sources/image-files.ts';
import { Spool } from '../store/spool.ts';
import { quote } from '../wording.ts';
import { renderBundle } from './render-bundle.ts';

export interface SourceOptions extends PullOptions {
  /** The image of a bundle directory, with `{{.Package}}`, `{{.Name}}` and `{{.Version}}` in it. */
  readonly imageTemplate?: string | undefined;
  /** Told of what was skipped or repaired in a bundle. */
  readonly onWarning?: (message: string) => void;
  /** Keeps bundle images, so that only their digests are asked for the next time. */
  readonly cache?: DigestCache | undefined;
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
    const bundle = await readBundle(source, options);
    if (bundle.digest) await options.cache?.put(bundle.digest, Buffer.from(JSON.stringify(bundle)));
    return yield bundleDocument(source, bundle, options);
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

/** The `olm.bundle` of an image that was rendered before. The registry must still grant the image. */
export async function cachedDocument(source: string, options: SourceOptions) {
  if (!options.cache || (await sourceKindOf(source)) !== 'image') return undefined;
  const stored = await options.cache.getImage(source, options);
  if (!stored) return undefined;
  const bundle = JSON.parse(stored.toString()) as Bundle;
  return bundleDocument(source, { ...bundle, image: source }, options);
}

export async function isBundleDirectory(path: string): Promise<boolean> {
  const parts = ['manifests', 'metadata'].map((name) => stat(join(path, name)));
  const results = await Promise.allSettled(parts);
  return results.every((result) => result.status === 'fulfilled' && result.value.isDirectory());
}

/** Renders a bundle that was read from `source`, and reports its warnings. */
export function bundleDocument(source: string, bundle: Bundle, options: SourceOptions) {
  for (const warning of bundle.warnings) options.onWarning?.(`${source}: ${warning}`);
  const { imageTemplate } = options;
  const image = bundle.image ?? (imageTemplate && imageFromTemplate(imageTemplate, bundle));
  return renderBundle({ ...bundle, image });
}

/** Fills `{{.Package}}`, `{{.Name}}` and `{{.Version}}` into an image reference. */
function imageFromTemplate(template: string, { package: name, csv }: Bundle): string {
  const values = { Package: name, Name: csv.metadata.name, Version: csv.spec.version ?? '' };
  const image = template.replace(
    /\{\{\s*\.(Package|Name|Version)\s*\}\}/g,
    (_, field: keyof typeof values) => values[field],
  );
  if (isReference(image)) return image;
  refuse(
    `The image template gives ${quote(image)}, which is not an image reference. ` +
      'It may hold {{.Package}}, {{.Name}} and {{.Version}}.',
  );
}

async function* fileDocuments(source: string, files: CatalogFile[], signal?: AbortSignal) {
  for await (const parsed of readDocuments(files, new Budget(), signal)) {
    if ('problem' in parsed) refuse(`Cannot render ${source}: ${describeProblem(parsed.problem)}`);
    yield decodeDocument(withSortedKeys(parsed.document));
  }
}

/** opm sorts the keys of free-form values, so doing the same keeps rendered files free of noise. */
export function withSortedKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const fields = value as Record<string, unknown>;
  const keys = Object.keys(fields).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(fields[key])]));
}
