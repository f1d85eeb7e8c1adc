import { createHash } from 'node:crypto';

// Kubernetes' own alphabet for generated names: without vowels, a hash never spells a word.
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const HASH_LENGTH = 13; // 61 bits
const ENDS_IN_HASH = new RegExp(`(^|-)[${ALPHABET}]{${HASH_LENGTH}}$`);
const LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** The options of `boundedName`. */
export interface BoundedNameOptions {
  /** At least 13. The default, 63, suits every kind of object and label values. */
  readonly maxLength?: number;
}

/**
 * A DNS label (RFC 1123) that stands for `parts`: their readable beginning, then a hash of exactly
 * what was given. A single part that is already a label is returned as it is.
 *
 * A Service's name must also start with a letter, so give it a first part that does.
 */
export function boundedName(
  parts: readonly string[],
  { maxLength = 63 }: BoundedNameOptions = {},
): string {
  if (!Number.isInteger(maxLength) || maxLength < HASH_LENGTH) {
    throw new RangeError(
      `maxLength is ${maxLength}, which leaves no room for a hash. Use ${HASH_LENGTH} or more.`,
    );
  }
  const text = parts.join('-');
  // A label that ends like a hash could be the name of other parts, so it is hashed too.
  const standsForItself =
    parts.length === 1 && text.length <= maxLength && LABEL.test(text) && !ENDS_IN_HASH.test(text);
  if (standsForItself) return text;

  const room = Math.max(maxLength - HASH_LENGTH - 1, 0);
  const beginning = sanitise(text).slice(0, room).replace(/-$/, '');
  return beginning ? `${beginning}-${hashOf(parts)}` : hashOf(parts);
}

function sanitise(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{Mark}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '');
}

function hashOf(parts: readonly string[]): string {
  const digest = createHash('sha256').update(JSON.stringify(parts)).digest();
  return Array.from({ length: HASH_LENGTH }, (_, index) =>
    ALPHABET.charAt(digest.readUInt16BE(index * 2) % ALPHABET.length),
  ).join('');
}
