import { parseDuration } from '@olm-ts/api';

const LOOSE_UNITS: readonly (readonly [RegExp, bigint, string])[] = [
  [/^(ns$|nano)/, 1n, 'ns'],
  [/^(us$|µs$|micro)/, 1n, 'us'],
  [/^(ms$|milli)/, 1n, 'ms'],
  [/^(s$|sec)/, 1n, 's'],
  [/^(m$|min)/, 1n, 'm'],
  [/^(h$|hr$|hour)/, 1n, 'h'],
  [/^(d$|day)/, 24n, 'h'],
  [/^(w$|wk$|week)/, 168n, 'h'],
];

/** A `format: duration` value in Go's syntax. The API server also reads `3 days`, in any text. */
export function asGoDuration(text: string): string | undefined {
  if (parseDuration(text) !== undefined) return text;
  const parts = [...text.matchAll(/(?<!\d)(\d{1,19})\s*([A-Za-zµ]+)/g)].map(
    ([, amount = '', name = '']) => {
      const [, factor, unit] = LOOSE_UNITS.find(([names]) => names.test(name.toLowerCase())) ?? [];
      return factor ? `${BigInt(amount) * factor}${unit}` : '';
    },
  );
  return parts.join('') || undefined;
}

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text);
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3])(:[0-5]\d){2}(.\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

const isDecimalUpTo = (limit: number) => (text: string) => /^\d+$/.test(text) && +text <= limit;

function isDottedQuad(text: string): boolean {
  const parts = text.split('.');
  return parts.length === 4 && parts.every(isDecimalUpTo(255));
}

/** Leading zeros pass, as they do in the API server's `ipv4` and `cidr`. */
function isIpv6(text: string): boolean {
  const unpadded = text.replaceAll(/\b0+\B/g, '');
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${unpadded}]`);
}

function isCidr(text: string): boolean {
  const [address = '', bits = '', extra] = text.split('/');
  const size = isDottedQuad(address) ? 32 : 128;
  return extra === undefined && (size === 32 || isIpv6(address)) && isDecimalUpTo(size)(bits);
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  const isLabel = (label: string) => /^(?!-)[-\d\p{S}\p{L}]{1,63}$/u.test(label);
  const hasDomain = labels.length === 1 || /^\p{L}{2,}$/u.test(labels.at(-1) ?? '');
  return text.length <= 255 && labels.every(isLabel) && hasDomain;
}

const uuid = (version = '[\\da-f]', variant = '[\\da-f]') =>
  new RegExp(
    `^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`,
    'i',
  );

/**
 * The string formats that the API server checks, by their names without dashes. Each passes all
 * that the server passes. Those of JSON Schema libraries do not: their `duration` is ISO 8601's.
 * Some also pass more, such as `email`, `uri` and the numbers with a check digit.
 */
export const STRING_FORMATS: Readonly<Record<string, RegExp | ((text: string) => boolean)>> = {
  bsonobjectid: /^[\da-f]{24}$/i,
  byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
  cidr: isCidr,
  creditcard: /\d/,
  date: isDate,
  datetime: isDateTime,
  duration: (text) => asGoDuration(text) !== undefined,
  email: /.@./s,
  hexcolor: /^#?([\da-f]{3}){1,2}$/i,
  hostname: isHostname,
  ipv4: (text) => isDottedQuad(text) || (text.includes('.') && isIpv6(text)),
  ipv6: isIpv6,
  isbn: /^[-\s\dX]{10,}$/,
  isbn10: /^[-\s\dX]{10,}$/,
  isbn13: /^[-\s\d]{13,}$/,
  mac: /^[-:.\da-f]{12,59}$/i,
  password: () => true,
  rgbcolor: /^rgb\((\s*\d{1,3}\s*,){2}\s*\d{1,3}\s*\)$/,
  ssn: /^\d{3}[- ]?\d\d[- ]?\d{4}$/,
  uri: /^([a-z][-a-z\d+.]*:|\/|\*$)/i,
  uuid: uuid(),
  uuid3: uuid('3'),
  uuid4: uuid('4', '[89ab]'),
  uuid5: uuid('5', '[89ab]'),
};
