export type SignatureErrorCode = 'IMAGE_UNSIGNED' | 'SIGNATURE_REJECTED' | 'INVALID_IMAGE_POLICY';

/** Why an image is not trusted. Branch on `code`, never on the text. */
export class SignatureError extends Error {
  override readonly name = 'SignatureError';
  readonly code: SignatureErrorCode;
  /** A signature often arrives a moment after its image, and asking again costs little. */
  readonly retry = 'soon';

  constructor(code: SignatureErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
