export type AuthoringErrorCode =
  /** An option is missing or cannot be used. */
  | 'INVALID_OPTION'
  /** The manifests, template or directory cannot give what was asked for. */
  | 'INVALID_INPUT'
  /** The work would replace something that is already there. */
  | 'ALREADY_EXISTS';

/** Callers branch on `code`. The message names the cause and the way out. */
export class AuthoringError extends Error {
  override readonly name = 'AuthoringError';
  readonly code: AuthoringErrorCode;

  constructor(code: AuthoringErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function invalidInput(message: string, options?: ErrorOptions): AuthoringError {
  return new AuthoringError('INVALID_INPUT', message, options);
}

export function invalidOption(message: string): AuthoringError {
  return new AuthoringError('INVALID_OPTION', message);
}
