import type { BundleName, CsvOptions, DocumentFilter, ReadOptions } from '../catalog.ts';
import { createPacer } from '../pacer.ts';
import { csvAmong, type Content } from '../store/create-catalog.ts';
import type { Span, Spool } from '../store/spool.ts';
import { csvFromMetadata } from './csv-metadata.ts';
import { decodeBundle, decodePackage } from './documents.ts';
import type { IndexedFile, Listing } from './file-indexer.ts';
import { inlineManifestsOf } from './inline-manifests.ts';

/** Where on the spool some `Listing`s are, and where their offsets count from. */
export interface ListingsPlace extends Span {
  readonly start: number;
}

/** A span of a file's, as one of the whole spool. */
export function within(file: IndexedFile, { offset, length }: Span): Span {
  return { offset: file.span.offset + offset, length };
}

/** JSON has no line breaks but those between its values. */
function onOneLine(json: Buffer): Buffer {
  if (!json.includes('\n')) return json;
  return Buffer.from(json.toString('latin1').replace(/\r?\n[ \t\r\n]*/g, ''), 'latin1');
}

/** Finds a catalog's objects on its spool, and parses them on demand. */
export class SpooledContent implements Content {
  readonly #spool: Spool;
  readonly #places: ReadonlyMap<string, readonly ListingsPlace[]>;
  /** Readers go through a catalog package by package. */
  #recent: { package: string; spans: Promise<Map<string, Span>> } | undefined;

  constructor(spool: Spool, places: ReadonlyMap<string, readonly ListingsPlace[]>) {
    this.#spool = spool;
    this.#places = places;
  }

  async manifestsOf(name: BundleName) {
    const bundle = await this.#readBundle(name);
    const manifests = bundle && inlineManifestsOf(bundle);
    return manifests?.length ? manifests : undefined;
  }

  async csvOf(name: BundleName, { withoutIcon }: CsvOptions = {}) {
    const bundle = await this.#readBundle(name);
    if (!bundle) return undefined;
    const inline = csvAmong(inlineManifestsOf(bundle));
    if (inline) return inline;
    const bare = withoutIcon ? csvFromMetadata(bundle, undefined) : undefined;
    if (bare?.spec.description) return bare;
    return csvFromMetadata(bundle, await this.#readPackage(name.package));
  }

  async packageIconOf(packageName: string) {
    const icon = (await this.#readPackage(packageName))?.icon;
    return icon?.base64data ? icon : undefined;
  }

  async *documents(wanted: DocumentFilter = {}, { signal }: ReadOptions = {}) {
    const pace = createPacer({ signal });
    const packages = wanted.package === undefined ? this.#places.keys() : [wanted.package];
    for (const packageName of packages) {
      for (const { schema, name, span } of await this.#objectsOf(packageName)) {
        if ((wanted.schema ?? schema) !== schema || (wanted.name ?? name) !== name) continue;
        yield onOneLine(await this.#spool.read(span));
        await pace();
      }
      await pace();
    }
  }

  close(options?: { evict?: boolean }): Promise<void> {
    return this.#spool.close(options);
  }

  async #objectsOf(packageName: string) {
    const objects = [];
    for (const place of this.#places.get(packageName) ?? []) {
      const listings = (await this.#spool.readJson(place)) as Listing[];
      for (const [schema, name, offset, length, hasContent] of listings)
        objects.push({ schema, name, hasContent, span: { offset: place.start + offset, length } });
    }
    return objects;
  }

  async #readContent(packageName: string, schema: string, name: string): Promise<unknown> {
    if (this.#recent?.package !== packageName) {
      const spans = this.#objectsOf(packageName).then((objects) => {
        const wanted = objects.filter(({ hasContent }) => hasContent);
        return new Map(wanted.map((each) => [`${each.schema} ${each.name}`, each.span]));
      });
      this.#recent = { package: packageName, spans };
    }
    const span = (await this.#recent.spans).get(`${schema} ${name}`);
    return span && this.#spool.readJson(span);
  }

  async #readBundle({ package: packageName, name }: BundleName) {
    const document = await this.#readContent(packageName, 'olm.bundle', name);
    return document ? decodeBundle(document) : undefined;
  }

  async #readPackage(name: string) {
    const document = await this.#readContent(name, 'olm.package', name);
    return document ? decodePackage(document) : undefined;
  }
}
