import { compareVersions, parseVersion, type Version, type VersionRange } from '@olm-ts/api';

const MAX_LENGTH = 256;
const COMPARISON =
  /(!=|>=|=>|<=|=<|~>|[=><~^])?\s*v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})([-+][\w.+-]+)?(?:\s*,\s*(?=\S)|\s+|$)/gy;

const numbersOf = ({ major, minor, patch }: Version) => [major, minor, patch];

/** `given` counts the numbers before the first wildcard or gap, which are 0 in `bound`. */
function comparison(operator: string, bound: Version, given: number) {
  const limits = numbersOf(bound);
  const sharesFirst = (count: number, version: Version) =>
    numbersOf(version).every((number, index) => index >= count || number === limits[index]);
  const firstNonZero = limits.findIndex((number) => number > 0n);

  return (version: Version): boolean => {
    const order = compareVersions(version, bound);
    const isNamed = given === 3 ? order === 0 : sharesFirst(given, version);
    switch (operator) {
      case '!=':
        return !isNamed;
      case '>':
        return order > 0 && (given === 0 || !isNamed);
      case '<':
        return order < 0;
      case '>=':
      case '=>':
        return order >= 0;
      case '<=':
      case '=<':
        return order < 0 || isNamed;
      case '~':
      case '~>': {
        const isAny = given === 3 && firstNonZero < 0;
        return order >= 0 && (isAny || sharesFirst(Math.min(given, 2), version));
      }
      case '^':
        return order >= 0 && sharesFirst(Math.min(given, firstNonZero + 1 || 3), version);
      default:
        return order >= 0 && isNamed;
    }
  };
}

function parseConjunction(text: string): ((version: Version) => boolean) | undefined {
  const matches = [...text.matchAll(COMPARISON)];
  if (!text || matches.map(([whole]) => whole).join('') !== text) return undefined;
  const tests: ((version: Version) => boolean)[] = [];
  let namesPrerelease = false;
  for (const [, operator = '=', dotted = '', suffix = ''] of matches) {
    const parts = dotted.split('.');
    const given = [...parts, '*'].findIndex((part) => !/^\d/.test(part));
    const bound = parseVersion([0, 1, 2].map((i) => (i < given ? parts[i] : 0)).join('.') + suffix);
    if (!bound) return undefined;
    namesPrerelease ||= bound.prerelease.length > 0;
    tests.push(comparison(operator, bound, given));
  }
  return (version) =>
    (namesPrerelease || version.prerelease.length === 0) && tests.every((test) => test(version));
}

/**
 * Reads a ClusterExtension's `version`, such as `>=1.2, <2 || ~3.1`. Unlike npm's grammar it has
 * commas and `!=`. Undefined if the text is no range.
 */
export function parseVersionConstraint(text: string): Pick<VersionRange, 'includes'> | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const alternatives = text.split('||').map((each) => parseConjunction(each.trim()));
  if (!alternatives.every((each) => each !== undefined)) return undefined;
  // Build metadata numbers the releases of one version, and an exact version may pin one.
  const release = parseVersion(text.trim())?.build.join('.');
  return {
    includes: (version) =>
      (!release || release === version.build.join('.')) &&
      alternatives.some((includes) => includes(version)),
  };
}
