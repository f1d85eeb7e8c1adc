import { readFile } from 'node:fs/promises';
import { formatSelector, matchesSelector, parseJson, parseSelector, recordOf } from '@olm-ts/api';
import { BundleError, type Bundle } from '@olm-ts/bundle';
import { describeFinding, validateBundle } from '@olm-ts/bundle/validate';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { invalidInput, invalidOption } from '../errors.ts';
import { runValidator } from './external.ts';
import { checkPlatforms } from './multiarch.ts';
import { checkCapabilities, checkCategories, checkListing } from './operator-hub.ts';
import { checkGoodPractices, checkRemovedApis } from './practices.ts';
import { error, warning, type Check, type SuiteOptions, type Verdict } from './suite.ts';

export type { SuiteOptions, Verdict } from './suite.ts';

export interface Suite {
  /** What a selector chooses it by. */
  readonly labels: { readonly name: string; readonly suite?: string };
  readonly description: string;
  readonly checks: readonly Check[];
}

const suite = 'operatorframework';

/** The optional suites, under the names that operator-sdk gives them. */
export const SUITES: readonly Suite[] = [
  {
    labels: { name: 'operatorhubv2', suite },
    description: "What OperatorHub's listing shows, and removed APIs",
    checks: [checkListing, checkRemovedApis],
  },
  {
    labels: { name: 'capabilities', suite },
    description: 'The capability level',
    checks: [checkCapabilities],
  },
  {
    labels: { name: 'categories', suite },
    description: "OperatorHub's categories",
    checks: [checkCategories],
  },
  {
    labels: { name: 'alpha-deprecated-apis', suite },
    description: 'APIs that Kubernetes has removed',
    checks: [checkRemovedApis],
  },
  {
    labels: { name: 'good-practices', suite },
    description: 'Requests, descriptions, names and rights',
    checks: [checkGoodPractices],
  },
  {
    labels: { name: 'multiarch' },
    description: "The images' platforms, which it asks their registries for",
    checks: [checkPlatforms],
  },
  {
    labels: { name: 'operatorhub' },
    description: 'The first four together',
    checks: [checkListing, checkCapabilities, checkCategories, checkRemovedApis],
  },
];

/** Runs the suites that a label selector chooses, such as `suite=operatorframework`. */
export async function runSuites(
  bundle: Bundle,
  selector: string,
  options: SuiteOptions = {},
): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const check of checksOf(selector)) {
    for await (const verdict of check(bundle, options)) verdicts.push(verdict);
  }
  return verdicts;
}

function checksOf(text: string): Set<Check> {
  const selector = parseSelector(text);
  const chosen = SUITES.filter(({ labels }) => matchesSelector(selector, labels));
  if (chosen.length > 0) return new Set(chosen.flatMap(({ checks }) => checks));
  const names = SUITES.map(({ labels }) => labels.name).join(', ');
  throw invalidOption(
    `No suite matches "${formatSelector(selector)}". Select suite=${suite}, or name= one of ${names}.`,
  );
}

export interface CheckOptions extends SuiteOptions {
  /** Label selectors for the optional suites. Unset, none runs. */
  readonly selector?: string | undefined;
  /** Programs that check the bundle's directory too. */
  readonly validators?: readonly string[] | undefined;
}

/** All that is wrong with a bundle, errors first: by the built-in checks, and the optional ones asked for. */
export async function checkBundle(
  source: string,
  options: CheckOptions = {},
): Promise<{ passed: boolean; outputs: Verdict[] }> {
  const { selector, validators = [] } = options;
  if (selector) checksOf(selector);
  if (validators.length > 0 && (await sourceKindOf(source)) === 'image') {
    throw invalidOption(
      "External validators need the bundle's directory. Give that instead of its image.",
    );
  }
  const { bundle, errors, warnings } = await validateBundle(source, options).catch(pointToCatalogs);
  const found = [
    ...errors.map(describeFinding).map(error),
    ...warnings.map(describeFinding).map(warning),
  ];
  if (selector && bundle) {
    // The built-in checks know of some removed APIs too.
    const said = new Set(errors.map(({ message }) => message));
    const verdicts = await runSuites(bundle, selector, options);
    found.push(...verdicts.filter(({ message }) => !said.has(message)));
  } else if (selector)
    found.push(warning('The optional suites did not run, as the bundle cannot be read.'));
  for (const program of validators)
    found.push(...(await runValidator(program, source, options.signal)));
  const failures = found.filter(({ type }) => type === 'error');
  return {
    passed: failures.length === 0,
    outputs: [...failures, ...found.filter(({ type }) => type !== 'error')],
  };
}

/** To opm, "validate" is for catalogs. */
function pointToCatalogs(cause: unknown): never {
  if (!(cause instanceof BundleError) || cause.code !== 'NOT_A_BUNDLE') throw cause;
  throw new BundleError(
    cause.code,
    `${cause.message} For a catalog, use "olm-run catalog validate".`,
    { cause },
  );
}

/** Reads a file of the form `{ "categories": ["…"] }`. */
export async function readCategories(path: string): Promise<string[]> {
  const { categories } = recordOf(
    parseJson(
      await readFile(path, 'utf8').catch((cause: NodeJS.ErrnoException) => {
        throw invalidInput(
          `Cannot read the categories in ${path} (${cause.code}). Check the path.`,
          { cause },
        );
      }),
    ),
  );
  if (Array.isArray(categories)) return categories.map(String);
  throw invalidInput(`${path} has no categories. Write it as { "categories": ["…"] }.`);
}
