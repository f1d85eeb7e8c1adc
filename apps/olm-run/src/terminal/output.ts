import type { OutputFlags } from '../flags.ts';
import { paint, safeLine, safeText } from './text.ts';

/** Prints to standard output. Bundles and clusters write much of the text, so all is made safe. */
export function printText(text: string): void {
  process.stdout.write(`${safeText(text)}\n`);
}

export function printJson(value: unknown): void {
  printText(JSON.stringify(value, null, 2));
}

/** Prints a command's result: itself with `-o json`, otherwise as `toText` words it. */
export function printResult<T>(flags: OutputFlags, result: T, toText: (result: T) => string): void {
  if (flags.output === 'json') printJson(result);
  else printText(toText(result));
}

export function printWarning(message: string): void {
  process.stderr.write(`${paint('yellow', 'Warning:', process.stderr)} ${safeText(message)}\n`);
}

export function formatBytes(bytes: number): string {
  if (bytes >= 2 ** 30) return `${(bytes / 2 ** 30).toFixed(2)} GiB`;
  const mebibytes = bytes / 2 ** 20;
  return mebibytes < 1 ? `${(bytes / 1024).toFixed(1)} KiB` : `${mebibytes.toFixed(1)} MiB`;
}

/** Lays out rows in columns, as kubectl does. */
export function formatTable(
  headings: readonly string[],
  rows: readonly (readonly (string | number | undefined)[])[],
): string {
  const lines = [headings, ...rows].map((row) => row.map((cell) => safeLine(String(cell ?? ''))));
  const widths = headings.map((_, column) =>
    lines.reduce((width, cells) => Math.max(width, cells[column]?.length ?? 0), 0),
  );
  return lines
    .map((cells) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)))
    .map((cells) => cells.join('   ').trimEnd())
    .join('\n');
}

/** Prints to standard error what is for the person at the terminal, not part of the result. */
export function printNote(message: string): void {
  process.stderr.write(`${safeText(message)}\n`);
}

/** By an error's code, what its message cannot say, since the libraries know no flags. */
const HINTS = new Map<unknown, string>([['PLAIN_HTTP', 'The flag for that is --use-http.']]);

/** Prints one message. Errors carry their cause and way out in it, so no stack is shown. */
export function printError(thrown: unknown, { json }: { json: boolean }): void {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const code = 'code' in error ? error.code : 'ERROR';
  if (json) {
    const diagnosis = 'diagnosis' in error ? error.diagnosis : undefined;
    printJson({ ok: false, error: { code, message: error.message, diagnosis } });
  }
  const text = process.env.OLM_RUN_DEBUG ? (error.stack ?? error.message) : error.message;
  process.stderr.write(`${paint('red', 'Error:', process.stderr)} ${safeText(text)}\n`);
  const hint = HINTS.get(code);
  if (hint) printNote(hint);
}
