import { getOrCreate } from '@olm-ts/api';
import type { Catalog, CatalogPackage } from '@olm-ts/catalog';
import type { DefaultHead } from './labels.ts';
import { Shelf, type Retrieve } from './shelf.ts';

const CONTENT_BYTES = 1024;

/** The part of a PackageManifest that comes from the catalog's content. */
export interface PackageContent {
  readonly head: DefaultHead;
  /** Its `PackageChannel`s. */
  readonly channelsJson: Retrieve;
}

/** What is kept for one version of a catalog. */
interface Kept {
  readonly shelf: Shelf;
  readonly contents: Map<CatalogPackage, Promise<PackageContent>>;
}

/**
 * Reads each package's channel heads when they are first asked for, and keeps the result as JSON
 * for as long as that version of the catalog lives. So it outlasts a catalog's outage.
 */
export class PackageContents {
  readonly #kept = new WeakMap<Catalog, Kept>();
  /** A package that an update leaves alone is the same object in the next version. */
  readonly #latest = new WeakMap<CatalogPackage, PackageContent>();
  readonly #onError: (error: Error) => void;

  constructor(onError: (error: Error) => void) {
    this.#onError = onError;
  }

  get(catalog: Catalog, pkg: CatalogPackage): Promise<PackageContent> {
    const kept: Kept = this.#kept.get(catalog) ?? {
      shelf: new Shelf(catalog.meter, this.#onError),
      contents: new Map(),
    };
    this.#kept.set(catalog, kept);
    return getOrCreate(kept.contents, pkg, () => this.#read(catalog, pkg, kept));
  }

  async #read(catalog: Catalog, pkg: CatalogPackage, kept: Kept): Promise<PackageContent> {
    const { head, json, failure } = await this.#describe(catalog, pkg);
    if (failure) {
      kept.contents.delete(pkg);
      const message = `Package "${pkg.name}" is listed without its description: ${failure.message}`;
      this.#onError(new Error(message, { cause: failure }));
      return { head, channelsJson: () => json };
    }
    const { retrieve, memoryBytes } = kept.shelf.put(json);
    const content = { head, channelsJson: retrieve };
    try {
      catalog.meter?.hold('memory', CONTENT_BYTES + memoryBytes + 4 * JSON.stringify(head).length);
      this.#latest.set(pkg, content);
    } catch {
      // There is no room to keep it, so the next request reads it again.
      kept.contents.delete(pkg);
    }
    return content;
  }

  async #describe(catalog: Catalog, pkg: CatalogPackage) {
    const former = this.#latest.get(pkg);
    if (former) return { head: former.head, json: await former.channelsJson(), failure: undefined };
    // Its schemas would slow the start of the process.
    const { describePackage } = await import('./describe.ts');
    return describePackage(catalog, pkg);
  }
}
