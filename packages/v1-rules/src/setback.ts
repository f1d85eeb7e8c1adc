/** The `reason` of a `Progressing` condition that is not `Succeeded`. */
type ProgressReason = 'Retrying' | 'Blocked' | 'InvalidConfiguration';

/** Why an extension is not at the version, or in the shape, that its spec asks for. */
export class Setback extends Error {
  override readonly name = 'Setback';
  /** For the `Ready` condition. */
  readonly reason: string;
  /** Only an edit can help, unless this is `Retrying`. */
  readonly progress: ProgressReason;
  /** The way out, where `message` has to keep to OLM v1's words. */
  readonly remedy: string | undefined;

  constructor(
    reason: string,
    message: string,
    { progress = 'Retrying', remedy }: { progress?: ProgressReason; remedy?: string } = {},
  ) {
    super(message);
    this.reason = reason;
    this.progress = progress;
    this.remedy = remedy;
  }
}
