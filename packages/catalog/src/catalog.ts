import type { CatalogEntry, ClusterServiceVersion, Manifest } from '@olm-ts/api';

export interface CatalogChannel {
  readonly name: string;
  /** The name of the entry that no other replaces or skips. */
  readonly head: string;
  readonly entries: readonly CatalogEntry[];
  readonly deprecation?: string;
}

export interface CatalogPackage {
  readonly name: string;
  readonly defaultChannel: string;
  /** Sorted by name. */
  readonly channels: readonly CatalogChannel[];
  readonly deprecation?: string;
}

/** Why a part of a catalog cannot be used. */
export interface CatalogProblem {
  /** The package that was left out, if the problem can be traced to one. */
  readonly package?: string;
  /** The file within the catalog, or the key of a ConfigMap. */
  readonly file?: string;
  /** Where in the file the object starts, or its syntax breaks. The first line is 1. */
  readonly line?: number;
  readonly message: string;
}

export interface Icon {
  readonly base64data: string;
  readonly mediatype: string;
}

/** Names one bundle. Every `CatalogEntry` is one. */
export type BundleName = Pick<CatalogEntry, 'package' | 'channel' | 'name'>;

export interface ReadOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface CsvOptions extends ReadOptions {
  /** The icon is not needed. It is often the larger part. */
  readonly withoutIcon?: boolean | undefined;
}

/** Each field that is given must match. An `olm.package` belongs to the package that it declares. */
export interface DocumentFilter {
  readonly schema?: string | undefined;
  readonly package?: string | undefined;
  readonly name?: string | undefined;
}

/** Lets a program that reads catalogs from several parties hold each to a share. */
export interface CatalogMeter {
  /** Called before bytes are taken, and throws to refuse them. A negative amount gives back. */
  hold(resource: 'memory' | 'disk', bytes: number): void;
  /** Awaited before each step of work. It may keep the work waiting. */
  pace(): Promise<void>;
}

export interface LoadOptions extends ReadOptions {
  /** After a load, it holds an estimate of what the catalog keeps. The caller writes that off. */
  readonly meter?: CatalogMeter | undefined;
}

/**
 * A snapshot of a catalog, wherever it came from. What resolution needs is in memory, shared between
 * entries, and must not be changed. The rest is read on demand, until `close`.
 */
export interface Catalog {
  /** One for each bundle in each channel. */
  readonly entries: readonly CatalogEntry[];
  /** By name, in order of name. */
  readonly packages: ReadonlyMap<string, CatalogPackage>;
  /** A package with a problem is left out of `entries` and `packages`. The others work. */
  readonly problems: readonly CatalogProblem[];
  /** The digest of the image, if the catalog was pulled. */
  readonly digest?: string;
  /** Stands for the content, in keys for what is made of it. Given if it was loaded with a cache. */
  readonly contentKey?: string;
  /** The meter that it was loaded with, for what a reader keeps as long as the catalog lives. */
  readonly meter?: CatalogMeter | undefined;
  /** The bundle's manifests, CSV included, if the catalog holds them inline. */
  manifestsOf(bundle: BundleName, options?: ReadOptions): Promise<Manifest[] | undefined>;
  /**
   * The bundle's CSV for display, with its icon, or `undefined` if the catalog has no metadata for
   * it. It may be made up from `olm.csv.metadata`, so it must never be installed.
   */
  csvOf(bundle: BundleName, options?: CsvOptions): Promise<ClusterServiceVersion | undefined>;
  /** The package's icon, or else that of the head of its default channel. */
  iconOf(packageName: string, options?: ReadOptions): Promise<Icon | undefined>;
  /**
   * Each object as one line of JSON, package by package, including those of other schemas and of
   * packages that were left out. A catalog that was read over gRPC has none.
   */
  documents?(filter?: DocumentFilter, options?: ReadOptions): AsyncIterable<Buffer>;
  /** Releases its file, which `evict` also takes out of the cache. What is in memory stays usable. */
  close(options?: { readonly evict?: boolean }): Promise<void>;
}

/** One line that gives the place, the package and the cause. */
export function describeProblem({ file, line, package: name, message }: CatalogProblem): string {
  const place = file && line ? `${file}:${line}` : file;
  return [place, name && `package ${JSON.stringify(name)}`, message].filter(Boolean).join(': ');
}
