import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { matchesSelector, type CatalogSource, type LabelSelector } from '@olm-ts/api';
import type { Catalog, CatalogPackage } from '@olm-ts/catalog';
import type { Allowance } from '@olm-ts/policy';
import { catalogNamespaces } from '@olm-ts/v0-rules';
import { PACKAGE_API_VERSION } from '../names.ts';
import { deprecationOf, labelsOf } from './labels.ts';
import { PackageContents } from './package-content.ts';
import type { PackageManifest } from './schema.ts';

const READ_AT_ONCE = 8;
const MANIFEST_END = Buffer.from('}}');

/** The catalogs to serve, as they are at the time of each request. */
export interface Catalogs {
  /** Those of one namespace, or all. One without content is left out of the API. */
  list(
    namespace?: string,
  ): readonly { readonly source: CatalogSource; readonly catalog?: Catalog }[];
}

export interface PackageQuery {
  /** By default, all namespaces. */
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly selector?: LabelSelector;
}

/** One package of one CatalogSource. Its manifest is built only if it is needed. */
export interface Listing {
  readonly source: CatalogSource;
  readonly catalog: Catalog;
  readonly pkg: CatalogPackage;
  readonly metadata: PackageManifest['metadata'];
  /** The manifest as pieces of JSON, made without parsing its descriptions. */
  json(): Promise<Buffer[]>;
  manifest(): Promise<PackageManifest>;
}

type AllowanceOf = (namespace: string) => Promise<Allowance | undefined>;
type Offer = Pick<Listing, 'source' | 'catalog' | 'pkg'>;

/** Decides which packages a namespace sees. */
export class PackageIndex {
  readonly #catalogs: Catalogs;
  readonly #globalNamespace: string;
  readonly #contents: PackageContents;
  readonly #allowanceOf: AllowanceOf | undefined;
  /** Lists take turns, so that many at once hold the thread no longer than one does. */
  #line: Promise<unknown> = Promise.resolve();

  constructor(
    catalogs: Catalogs,
    globalNamespace: string,
    onError: (error: Error) => void,
    allowanceOf?: AllowanceOf,
  ) {
    this.#allowanceOf = allowanceOf;
    this.#catalogs = catalogs;
    this.#globalNamespace = globalNamespace;
    this.#contents = new PackageContents(onError);
  }

  /** Of several packages with this name, the one that `list` gives first. */
  async get(namespace: string, name: string): Promise<Listing | undefined> {
    const [offer] = await this.#offers({ namespace, name });
    return offer && this.#listing(offer, namespace);
  }

  /** The namespace's own catalogs come first; within a namespace, higher priority, then name. */
  async *list({ selector = {}, ...query }: PackageQuery): AsyncIterable<Listing> {
    const offers = await this.#offers(query);
    for (let start = 0; start < offers.length; start += READ_AT_ONCE) {
      const batch = offers.slice(start, start + READ_AT_ONCE);
      const listings = await Promise.all(
        batch.map((offer) => this.#listing(offer, query.namespace)),
      );
      yield* listings.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
      await (this.#line = this.#line.then(() => yieldToOthers()));
    }
  }

  async #offers({ namespace, name }: PackageQuery): Promise<Offer[]> {
    const allowance = namespace ? await this.#allowanceOf?.(namespace) : undefined;
    // As under upstream OLM, an OperatorGroup hides global catalogs from resolution only.
    const visible = namespace
      ? catalogNamespaces(namespace, this.#globalNamespace, [])
      : [undefined];
    return visible
      .flatMap((each) =>
        this.#catalogs.list(each).toSorted((a, b) => byPrecedence(a.source, b.source)),
      )
      .flatMap(({ source, catalog }) => {
        if (!catalog) return [];
        const packages =
          name === undefined ? [...catalog.packages.values()] : [catalog.packages.get(name)];
        return packages.flatMap((pkg) =>
          pkg && (allowance?.allows(pkg.name) ?? true) ? { source, catalog, pkg } : [],
        );
      });
  }

  /** Reads the descriptions of a catalog's packages, as a list would. */
  async prepare(catalog: Catalog, signal: AbortSignal): Promise<void> {
    for (const pkg of catalog.packages.values()) {
      if (signal.aborted) return;
      await this.#contents.get(catalog, pkg);
      await yieldToOthers();
    }
  }

  async #listing(offer: Offer, namespace: string | undefined): Promise<Listing> {
    const { source, catalog, pkg } = offer;
    const { head, channelsJson } = await this.#contents.get(catalog, pkg);
    const metadata = {
      name: pkg.name,
      namespace: namespace ?? source.metadata.namespace,
      creationTimestamp: source.metadata.creationTimestamp,
      labels: labelsOf(source, head),
    };
    const bare = (): PackageManifest => ({
      apiVersion: PACKAGE_API_VERSION,
      kind: 'PackageManifest',
      metadata,
      spec: {},
      status: {
        catalogSource: source.metadata.name,
        catalogSourceNamespace: source.metadata.namespace,
        catalogSourceDisplayName: source.spec.displayName ?? '',
        catalogSourcePublisher: source.spec.publisher ?? '',
        provider: head.provider,
        packageName: pkg.name,
        defaultChannel: pkg.defaultChannel,
        deprecation: deprecationOf(pkg.deprecation),
        channels: [],
      },
    });
    const json = async () => {
      const start = JSON.stringify(bare()).slice(0, -'[]}}'.length);
      return [Buffer.from(start), await channelsJson(), MANIFEST_END];
    };
    const manifest = async () =>
      JSON.parse(Buffer.concat(await json()).toString()) as PackageManifest;
    return { ...offer, metadata, json, manifest };
  }
}

function byPrecedence(a: CatalogSource, b: CatalogSource): number {
  return (
    a.metadata.namespace.localeCompare(b.metadata.namespace) ||
    (b.spec.priority ?? 0) - (a.spec.priority ?? 0) ||
    a.metadata.name.localeCompare(b.metadata.name)
  );
}
