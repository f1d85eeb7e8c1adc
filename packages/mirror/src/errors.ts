export type MirrorErrorCode = 'INVALID_OPTION' | 'NOT_RESOLVABLE' | 'INVALID_MIRROR';

/** Why nothing was mirrored. An image that cannot be had is no error: the result names it. */
export class MirrorError extends Error {
  override readonly name = 'MirrorError';
  readonly code: MirrorErrorCode;

  constructor(code: MirrorErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function unresolvable(message: string): MirrorError {
  return new MirrorError('NOT_RESOLVABLE', message);
}

export function invalidOption(message: string, options?: ErrorOptions): MirrorError {
  return new MirrorError('INVALID_OPTION', message, options);
}
