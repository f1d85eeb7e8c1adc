export type BundleErrorCode =
  | 'SOURCE_NOT_FOUND'
  | 'NOT_A_BUNDLE'
  | 'INVALID_BUNDLE'
  | 'BUNDLE_TOO_LARGE'
  | 'CHUNKS_DAMAGED'
  | 'CHUNK_FORMAT_UNKNOWN';

const FAULTY_CONTENT: BundleErrorCode[] = ['NOT_A_BUNDLE', 'INVALID_BUNDLE', 'BUNDLE_TOO_LARGE'];

/** Why a bundle, or the chunks that hold one, cannot be used. */
export class BundleError extends Error {
  override readonly name = 'BundleError';
  readonly code: BundleErrorCode;
  /** Faulty content stays faulty until someone publishes other content. */
  readonly retry: 'soon' | 'slowly';

  constructor(code: BundleErrorCode, message: string, options?: ErrorOptions) {
    super(printable(message), options);
    this.code = code;
    this.retry = FAULTY_CONTENT.includes(code) ? 'slowly' : 'soon';
  }
}

const MAX_MESSAGE_LENGTH = 1000;

/** A message that quotes a bundle, cut short and without characters that steer a terminal. */
export function printable(message: string): string {
  const cut = message.length > MAX_MESSAGE_LENGTH;
  return message.slice(0, MAX_MESSAGE_LENGTH).replace(/\p{C}/gu, '?') + (cut ? '...' : '');
}
