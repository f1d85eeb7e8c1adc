export type CatalogErrorCode =
  /** The path is missing or unreadable, or is not a directory. */
  | 'CATALOG_UNREADABLE'
  /** The content is malformed, so that nothing of it can be used. */
  | 'CATALOG_INVALID'
  /** The content is past one of `CATALOG_LIMITS`. */
  | 'CATALOG_TOO_LARGE'
  /** The temporary file for icons, metadata and manifests cannot be written. */
  | 'CATALOG_NO_SPACE'
  /** The image holds no file-based catalog. It has to be run, and read over gRPC. */
  | 'CATALOG_NOT_FILE_BASED'
  /** A call to a registry server failed. */
  | 'CATALOG_UNAVAILABLE'
  /** The package or channel that was asked for is not in the catalog. */
  | 'CATALOG_NO_MATCH'
  /** Content was asked for after `close`. */
  | 'CATALOG_CLOSED';

const FAULTY_CONTENT: CatalogErrorCode[] = [
  'CATALOG_INVALID',
  'CATALOG_TOO_LARGE',
  'CATALOG_NOT_FILE_BASED',
];

/** Callers branch on `code`. The message names the cause and the way out. */
export class CatalogError extends Error {
  override readonly name = 'CatalogError';
  readonly code: CatalogErrorCode;
  /** Faulty content stays faulty until someone publishes other content. */
  readonly retry: 'soon' | 'slowly';

  constructor(code: CatalogErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.retry = FAULTY_CONTENT.includes(code) ? 'slowly' : 'soon';
  }
}

/** Refuses malformed content. */
export function refuse(message: string, options?: ErrorOptions): never {
  throw new CatalogError('CATALOG_INVALID', message, options);
}
