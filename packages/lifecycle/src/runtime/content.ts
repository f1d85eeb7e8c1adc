import type { CatalogEntry, CatalogSource, ObjectName } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import type { Catalog } from '@olm-ts/catalog';

export interface CatalogState {
  readonly source: CatalogSource;
  /** The last content that could be read. It outlives a failure. */
  readonly catalog?: Catalog;
  /** Why the source cannot be read now. With neither field, it is still loading. */
  readonly problem?: string;
}

/** The content of every CatalogSource. Every replica keeps one, and it writes nothing. */
export interface CatalogStore {
  get(source: ObjectName): CatalogState | undefined;
  list(namespace?: string): CatalogState[];
  /** Calls `listener` when a source appears, goes, or changes in spec, content or health. */
  onChange(listener: (source: Required<ObjectName>) => void): () => void;
}

/** The first chunk of a stored bundle. An approved plan installs exactly this content. */
export interface StoredBundle {
  readonly namespace: string;
  readonly name: string;
}

export type BundleState =
  | { readonly status: 'pending'; readonly message: string }
  /** The store tries again by itself, with backoff. `message` names the image and the cause. */
  | { readonly status: 'failed'; readonly message: string }
  | { readonly status: 'ready'; readonly stored: StoredBundle };

/**
 * Fetches bundles and keeps them as chunks beside their CatalogSource, for as long as a Subscription
 * waits for them or an InstallPlan that is not Complete refers to them (see `storedBundleOf`).
 */
export interface BundleStore {
  /** Starts the fetch, unless it has begun, and returns without waiting for it. */
  request(source: CatalogSource, entry: CatalogEntry, forNamespace: string): Promise<BundleState>;
  /**
   * The content that was fetched for a ready request. Undefined if the chunks are gone or may be
   * someone else's; a new `request` then stores them again.
   */
  read(stored: StoredBundle): Promise<Bundle | undefined>;
  /** Calls `listener` with the `forNamespace` of each request whose state changed. */
  onChange(listener: (namespace: string) => void): () => void;
}
