import { compareVersions, formatVersion, parseVersion, type Version } from './version.ts';

/** A range in OLM's grammar, which is not npm's: see docs/resolution.md. */
export interface VersionRange {
  includes(version: Version): boolean;
  /** Parts that OLM accepts but reads differently than their author probably meant. */
  readonly warnings: readonly string[];
}

/** A version range that OLM cannot parse. */
export class InvalidRangeError extends Error {
  override readonly name = 'InvalidRangeError';
  readonly code = 'INVALID_RANGE';

  constructor(range: string, cause: string) {
    super(
      `Version range ${JSON.stringify(range)} is invalid: ${cause}. ` +
        'Write it like ">=1.2.0 <2.0.0 || 2.1.x".',
    );
  }
}

type Test = (version: Version) => boolean;
interface Report {
  warn(message: string): void;
  fail(cause: string): never;
}

const OPERATORS = new Map<string, (order: number) => boolean>([
  ['', (order) => order === 0],
  ['=', (order) => order === 0],
  ['==', (order) => order === 0],
  ['!', (order) => order !== 0],
  ['!=', (order) => order !== 0],
  ['>', (order) => order > 0],
  ['>=', (order) => order >= 0],
  ['<', (order) => order < 0],
  ['<=', (order) => order <= 0],
]);

/**
 * Parses a `skipRange` or a dependency's `versionRange`. Pre-releases are ordinary versions.
 * @throws InvalidRangeError
 */
export function parseRange(text: string): VersionRange {
  const warnings: string[] = [];
  const report: Report = {
    warn: (message) => warnings.push(message),
    fail(cause) {
      throw new InvalidRangeError(text, cause);
    },
  };

  const alternatives: Test[][] = [[]];
  // A space after an operator does not end the token, but it counts towards its length.
  for (const [token] of text.matchAll(/(?:[<>=] *|[^ ])+/g)) {
    if (token === '||') alternatives.push([]);
    else if (Buffer.byteLength(token) === 1) report.warn(`${JSON.stringify(token)} is ignored`);
    else alternatives.at(-1)?.push(parseToken(token.replaceAll(' ', ''), report));
  }
  if (alternatives.some((tests) => tests.length === 0)) {
    report.fail(
      alternatives.length > 1 ? '"||" needs a version on each side' : 'it has no version',
    );
  }
  return {
    includes: (version) => alternatives.some((tests) => tests.every((test) => test(version))),
    warnings,
  };
}

function parseToken(token: string, report: Report): Test {
  const start = token.search(/\d/);
  if (start < 0) report.fail(`${JSON.stringify(token)} has no version`);
  const operator = token.slice(0, start);
  const version = token.slice(start);
  if (/^[^+-]*x/.test(version)) return parseWildcard(operator, version, report);

  const accepts = OPERATORS.get(operator);
  if (!accepts) report.fail(`${JSON.stringify(operator)} is not an operator`);
  const bound = parseVersion(version);
  if (!bound) report.fail(`${JSON.stringify(version)} is not of the form MAJOR.MINOR.PATCH`);
  return (candidate) => accepts(compareVersions(candidate, bound));
}

function parseWildcard(operator: string, version: string, report: Report): Test {
  const quoted = JSON.stringify(operator + version);
  const zeroed = version.replace('.x.x', '.x').replace('.x', '.0');
  const lower = parseVersion(zeroed.split('.').length === 2 ? `${zeroed}.0` : zeroed);
  if (!lower) report.fail(`${quoted} is not a wildcard such as 1.x or 1.2.x`);

  if (operator === '>=') return (candidate) => compareVersions(candidate, lower) >= 0;
  if (operator === '<') return (candidate) => compareVersions(candidate, lower) < 0;
  if (!OPERATORS.has(operator)) {
    report.warn(`${quoted} matches only ${formatVersion(lower)}`);
    return (candidate) => compareVersions(candidate, lower) === 0;
  }

  const parts = version.split('.');
  if (parts.at(-1) !== 'x' || parts.length > 3) report.fail(`${quoted} must end with its "x"`);
  if (version.endsWith('.x.x')) {
    report.warn(`${quoted} is read as "${operator}${lower.major}.0.x"; write "${lower.major}.x"`);
  }
  const upper =
    parts.length === 2
      ? { ...lower, major: lower.major + 1n }
      : { ...lower, minor: lower.minor + 1n };
  // The wildcard is one wide point: a version is before it, in it, or after it.
  return (candidate) => {
    const before = compareVersions(candidate, lower) < 0;
    const order = before ? -1 : Number(compareVersions(candidate, upper) >= 0);
    return OPERATORS.get(operator)?.(order) === true;
  };
}
