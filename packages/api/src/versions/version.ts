/** A SemVer 2.0 version. Numbers are bigints because OLM allows them up to 2^64-1. */
export interface Version {
  readonly major: bigint;
  readonly minor: bigint;
  readonly patch: bigint;
  readonly prerelease: readonly (bigint | string)[];
  readonly build: readonly string[];
}

const MAX_NUMBER = 2n ** 64n - 1n;
const NUMBER = /^(?:0|[1-9]\d{0,19})$/;
const SHAPE = /^(\d+\.\d+\.\d+)(?:-([\dA-Za-z.-]+))?(?:\+([\dA-Za-z.-]+))?$/;

function parseNumber(text: string): bigint | undefined {
  const number = NUMBER.test(text) ? BigInt(text) : undefined;
  return number !== undefined && number <= MAX_NUMBER ? number : undefined;
}

function parseIdentifier(text: string): bigint | string | undefined {
  return /^\d*$/.test(text) ? parseNumber(text) : text;
}

/** Parses `MAJOR.MINOR.PATCH[-pre][+build]` exactly: no `v`, spaces or leading zeros. */
export function parseVersion(text: string): Version | undefined {
  const [, numbers = '', prereleaseText, buildText] = SHAPE.exec(text) ?? [];
  const [major, minor, patch] = numbers.split('.').map(parseNumber);
  if (major === undefined || minor === undefined || patch === undefined) return undefined;
  const prerelease = prereleaseText?.split('.').map(parseIdentifier) ?? [];
  const build = buildText?.split('.') ?? [];
  if (!prerelease.every((part) => part !== undefined) || build.includes('')) return undefined;
  return { major, minor, patch, prerelease, build };
}

/** Parses a CSV's `spec.version` as OLM does: `v1.02` is 1.2.0. */
export function parseTolerantVersion(text: string): Version | undefined {
  const [major = '', minor = '0', patch = '0', ...rest] = text.trim().replace(/^v/, '').split('.');
  const numbers = [major, minor, patch].map((part) => part.replace(/^0+(?=\d)/, ''));
  return parseVersion([...numbers, ...rest].join('.'));
}

/** The inverse of `parseVersion`. */
export function formatVersion({ major, minor, patch, prerelease, build }: Version): string {
  const suffix = (mark: string, parts: Version['prerelease']) =>
    parts.length > 0 ? mark + parts.join('.') : '';
  return `${major}.${minor}.${patch}${suffix('-', prerelease)}${suffix('+', build)}`;
}

/** Orders versions by SemVer precedence, giving -1, 0 or 1. Build metadata is ignored. */
export function compareVersions(a: Version, b: Version): number {
  return (
    compare(a.major, b.major) ||
    compare(a.minor, b.minor) ||
    compare(a.patch, b.patch) ||
    comparePrereleases(a.prerelease, b.prerelease)
  );
}

/** Orders `spec.version` texts, newest first. Those that are no version come last. */
export function newestVersionFirst(a: string, b: string): number {
  const [left, right] = [a, b].map(parseTolerantVersion);
  return left && right ? compareVersions(right, left) : Number(!left) - Number(!right);
}

function comparePrereleases(a: Version['prerelease'], b: Version['prerelease']): number {
  if (a.length === 0 || b.length === 0) return compare(b.length, a.length);
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) break;
    if (typeof left !== typeof right) return typeof left === 'bigint' ? -1 : 1;
    if (left !== right) return compare(left, right);
  }
  return compare(a.length, b.length);
}

function compare<T extends bigint | number | string>(a: T, b: T): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
