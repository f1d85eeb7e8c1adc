import type { Retry } from './retry.ts';

/** The body of a Kubernetes error response. */
export interface Status {
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: {
    readonly name?: string;
    readonly group?: string;
    readonly kind?: string;
    readonly uid?: string;
    readonly retryAfterSeconds?: number;
    readonly causes?: readonly { reason?: string; field?: string; message?: string }[];
  };
}

function retryFor(status: number, reason: string): Retry {
  if (reason === 'Conflict' || reason === 'AlreadyExists') return 'after-reread';
  if ([404, 409, 429, 503, 504].includes(status)) return 'soon';
  // Admission policies, which nobody watches, refuse with these too.
  return [400, 413, 422].includes(status) ? 'slowly' : 'backoff';
}

/** The API server refused a request. The message is the server's own. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code = 'API_ERROR';
  /** The HTTP status. */
  readonly status: number;
  /** Kubernetes' name for the failure, such as `AlreadyExists`; empty if it gave none. */
  readonly reason: string;
  readonly details: Status['details'];
  readonly retry: Retry;
  /** The wait that the server asked for, or 0. */
  readonly retryAfterMs: number;
  /** A cache was behind, or the namespace is being deleted: not worth a warning. */
  readonly isRoutine: boolean;

  constructor({ code = 500, reason = '', message = `HTTP ${code}`, details }: Status) {
    super(message);
    this.status = code;
    this.reason = reason;
    this.details = details;
    this.retry = retryFor(code, reason);
    this.retryAfterMs = (details?.retryAfterSeconds ?? 0) * 1000;
    const causes = details?.causes?.map((cause) => cause.reason) ?? [];
    this.isRoutine = reason === 'Conflict' || causes.includes('NamespaceTerminating');
  }
}

export type KubeErrorCode =
  | 'BAD_KUBECONFIG'
  | 'CLUSTER_UNREACHABLE'
  | 'CLIENT_CLOSED'
  | 'LOGIN_REFUSED'
  | 'CREDENTIALS_UNAVAILABLE'
  | 'KIND_NOT_SERVED'
  | 'INVALID_NAME'
  | 'LEADERSHIP_LOST';

/** Any failure other than the API server's verdict on a request. The message gives the way out. */
export class KubeError extends Error {
  override readonly name = 'KubeError';
  readonly code: KubeErrorCode;

  constructor(code: KubeErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function isNotFound(error: unknown): boolean {
  return hasStatus(error, 404);
}

/** The result of a call, or undefined if it answered 404. */
export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch(ignoring(isNotFound));
}

export function isForbidden(error: unknown): boolean {
  return hasStatus(error, 403);
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.reason === 'AlreadyExists';
}

/** The object changed since it was read, or a precondition or another field manager objects. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.reason === 'Conflict';
}

/** For a promise's `catch`: gives undefined for an error that passes a test, and throws any other. */
export function ignoring(...tests: ((error: unknown) => boolean)[]) {
  return (error: unknown): undefined => {
    if (!tests.some((test) => test(error))) throw error;
  };
}

/** Whatever was thrown, as an `Error`. */
export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
