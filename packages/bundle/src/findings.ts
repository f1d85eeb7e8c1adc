import { printable } from './errors.ts';

/** One thing that is wrong with a bundle. */
export interface Finding {
  /** Relative to the bundle's root. */
  readonly file?: string;
  readonly message: string;
}

/** `fatal` stops an install, `error` fails validation only, and `warning` does neither. */
export type Severity = 'fatal' | 'error' | 'warning';

export type Report = (severity: Severity, message: string) => void;

const MAX_FINDINGS = 1000;

/** Collects what the readers and checks find, so that one pass reports it all. */
export class Findings {
  readonly #found: Record<Severity, Finding[]> = { fatal: [], error: [], warning: [] };

  /** Reports about one file, or about the bundle as a whole. */
  about(file?: string): Report {
    return (severity, message) => {
      const list = this.#found[severity];
      if (list.length >= MAX_FINDINGS) return;
      list.push({ ...(file && { file: printable(file) }), message: printable(message) });
    };
  }

  of(...severities: Severity[]): Finding[] {
    return severities.flatMap((severity) => this.#found[severity]);
  }
}

export function describeFinding({ file, message }: Finding): string {
  return file && !message.startsWith(file) ? `${file}: ${message}` : message;
}
