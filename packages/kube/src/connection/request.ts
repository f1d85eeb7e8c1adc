import type { ApiError } from '../errors.ts';

/** How a client writes. */
export interface WriterOptions {
  /** Whose fields it writes. By default the product in `userAgent`, or else the program's name. */
  readonly fieldManager?: string | undefined;
  /**
   * What becomes of a field that the kind does not have. The default is `Strict`, which refuses the
   * write, or `Warn` where an `onWarning` would hear of it.
   */
  readonly fieldValidation?: 'Strict' | 'Warn' | 'Ignore' | undefined;
}

export interface ClientOptions extends WriterOptions {
  /** Sent to the server. Default `olm-ts`. */
  readonly userAgent?: string;
  /** Requests in flight at once, watches aside. Default 32. */
  readonly maxConcurrentRequests?: number;
  /** Receives the server's warnings, for calls without an `onWarning` of their own. */
  readonly onWarning?: (warning: string) => void;
  /** Called as each attempt is answered or fails, for metrics. */
  readonly onResponse?: (response: ResponseRecord) => void;
}

export interface ResponseRecord {
  readonly method: string;
  readonly path: string;
  /** The HTTP status, or `undefined` if the server did not answer. */
  readonly status: number | undefined;
  readonly durationMs: number;
  /** Set for a write that the server was only asked to check. */
  readonly dryRun?: boolean;
}

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
  readonly onWarning?: ((warning: string) => void) | undefined;
  /** Called before the client waits out a "retry later" answer. */
  readonly onThrottled?: ((refusal: ApiError) => void) | undefined;
  /** Skips the concurrency limit, for calls that must not wait behind bulk work. */
  readonly unqueued?: boolean | undefined;
  /** How long the server may stay silent. The default outlasts its own limit of a minute. */
  readonly maxSilenceMs?: number | undefined;
}

export interface ApiRequest extends CallOptions {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** A larger answer is dropped as it arrives, and the call fails. */
  readonly maxResponseBytes?: number | undefined;
  /** Sent as JSON, exactly as given. */
  readonly body?: unknown;
}
