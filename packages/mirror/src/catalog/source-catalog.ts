import { appendFile, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getOrCreate } from '@olm-ts/api';
import { loadCatalog, renderCatalog, type Catalog, type CatalogDocument } from '@olm-ts/catalog';
import { packageOf } from '@olm-ts/catalog/fbc';
import type { PullOptions } from '@olm-ts/oci';

export interface SourceCatalog extends Pick<
  Catalog,
  'entries' | 'packages' | 'problems' | 'manifestsOf'
> {
  /** Every object of a package, as the catalog has it. */
  documentsOf(packageName: string): AsyncIterable<CatalogDocument>;
}

const BATCH_CHARACTERS = 2 ** 20;

/** Pulls a catalog once, and keeps its objects on disk for the length of `use`. */
export async function withSourceCatalog<T>(
  source: string,
  options: PullOptions,
  use: (catalog: SourceCatalog) => Promise<T>,
): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'olm-mirror-'));
  try {
    const folders = new Map<string, string>();
    let batch = { folder: '', text: '' };
    const flush = async () => {
      if (!batch.text) return;
      await mkdir(batch.folder, { recursive: true });
      await appendFile(join(batch.folder, 'catalog.json'), batch.text);
    };
    for await (const document of renderCatalog([source], { ...options, onProgress: undefined })) {
      const folder = getOrCreate(folders, packageOf(document), () =>
        join(directory, `${folders.size}`),
      );
      if (folder !== batch.folder || batch.text.length > BATCH_CHARACTERS) {
        await flush();
        batch = { folder, text: '' };
      }
      batch.text += `${JSON.stringify(document)}\n`;
    }
    await flush();

    async function* documentsOf(packageName: string) {
      const folder = folders.get(packageName);
      if (folder) yield* renderCatalog([folder], { signal: options.signal });
    }
    const catalog = await loadCatalog(directory, { signal: options.signal });
    return await use({ ...catalog, documentsOf }).finally(() => catalog.close());
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
