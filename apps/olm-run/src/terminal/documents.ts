import { formatDocument } from '@olm-ts/catalog';
import { safeText } from './text.ts';

/** What goes to a file or a pipe is data, and must arrive unchanged. */
export function printDocument(document: object, format: 'json' | 'yaml'): void {
  const text = formatDocument(document, format);
  process.stdout.write(process.stdout.isTTY ? safeText(text) : text);
}
