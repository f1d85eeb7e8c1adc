export type OciErrorCode =
  | 'INVALID_REFERENCE'
  | 'IMAGE_NOT_FOUND'
  | 'LOGIN_REFUSED'
  | 'CREDENTIALS_UNREADABLE'
  | 'REGISTRY_UNREACHABLE'
  | 'REGISTRY_BUSY'
  | 'REGISTRY_BLOCKED'
  | 'INVALID_REGISTRIES_CONF'
  | 'REGISTRY_ERROR'
  | 'PLAIN_HTTP'
  | 'UNTRUSTED_CERTIFICATE'
  | 'ADDRESS_REFUSED'
  | 'DIGEST_MISMATCH'
  | 'INVALID_IMAGE'
  | 'UNSAFE_PATH'
  | 'TOO_LARGE';

const FAULTY_CONTENT: OciErrorCode[] = [
  'INVALID_REFERENCE',
  'INVALID_IMAGE',
  'UNSAFE_PATH',
  'TOO_LARGE',
];

/** Why an image could not be pulled, read or pushed. Branch on `code`, never on the text. */
export class OciError extends Error {
  override readonly name = 'OciError';
  readonly code: OciErrorCode;
  /** Faulty content stays faulty until someone publishes other content. */
  readonly retry: 'soon' | 'slowly';
  /** How long the registry asked to be left alone. */
  readonly retryAfterMs: number | undefined;

  constructor(
    code: OciErrorCode,
    message: string,
    options?: ErrorOptions & { retryAfterMs?: number | undefined },
  ) {
    super(message, options);
    this.code = code;
    this.retry = FAULTY_CONTENT.includes(code) ? 'slowly' : 'soon';
    this.retryAfterMs = options?.retryAfterMs;
  }
}

/** Text from a registry or an archive, cut short and safe to print. */
export function quoted(text: string): string {
  return `"${text.slice(0, 300).replace(/\p{C}/gu, '?')}"`;
}

/** For `catch`: turns failures with these codes into undefined, and throws the others. */
export function undefinedOn(...codes: OciErrorCode[]) {
  return (error: unknown): undefined => {
    if (!(error instanceof OciError && codes.includes(error.code))) throw error;
  };
}
