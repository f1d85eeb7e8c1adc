import type { Catalog } from '../catalog.ts';
import { loadImage, type ImageCatalogOptions } from './image-files.ts';

export { limitCatalogDisk, type DiskLimit } from '../store/disk-limit.ts';
export type { ImageCatalogOptions };

/**
 * Pulls the file-based catalog in an image, without running it. `reference` is never taken for a path.
 * @throws CatalogError `CATALOG_NOT_FILE_BASED` for a SQLite index or a custom server.
 * @throws OciError if the pull fails.
 */
export function loadImageCatalog(
  reference: string,
  options: ImageCatalogOptions = {},
): Promise<Catalog> {
  return loadImage(reference, options);
}
