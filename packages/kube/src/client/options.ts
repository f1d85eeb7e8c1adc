import type { LabelSelector } from '@olm-ts/api';
import type { CallOptions, WriterOptions } from '../connection/request.ts';

export interface GetOptions extends CallOptions {
  /** Fetches only `apiVersion`, `kind` and `metadata`. */
  readonly metadataOnly?: boolean | undefined;
}

/** Which objects of a kind are meant. */
export interface Scope extends Pick<GetOptions, 'metadataOnly'> {
  /** By default, all namespaces. */
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | LabelSelector | undefined;
  readonly fieldSelector?: string | undefined;
}

export interface ListOptions extends Scope, CallOptions {
  /** Objects per request. Default 100, or 500 with `metadataOnly`. */
  readonly pageSize?: number | undefined;
  /** A page that turns out larger is asked for again with fewer objects, down to one. */
  readonly maxPageBytes?: number | undefined;
}

export interface WatchOptions extends Scope, CallOptions {
  readonly resourceVersion: string;
}

export interface WriteOptions extends CallOptions, WriterOptions {
  /** Runs admission and validation, and stores nothing. */
  readonly dryRun?: boolean | undefined;
  readonly subresource?: string | undefined;
}

export interface ApplyOptions extends WriteOptions {
  /** Takes over fields that other managers own, instead of failing with a conflict. */
  readonly force?: boolean | undefined;
}

export interface PatchOptions extends WriteOptions {
  /** Default `merge`. */
  readonly strategy?: 'merge' | 'json' | 'strategic' | undefined;
}

export interface DeleteOptions extends CallOptions {
  /** Fails with a conflict unless the object has this UID. */
  readonly uid?: string | undefined;
  /** Fails with a conflict unless the object is at this version. */
  readonly resourceVersion?: string | undefined;
  /** Default `Background`, as in kubectl. The server's own default orphans a Job's pods. */
  readonly propagationPolicy?: 'Background' | 'Foreground' | 'Orphan' | undefined;
  readonly dryRun?: boolean | undefined;
}
