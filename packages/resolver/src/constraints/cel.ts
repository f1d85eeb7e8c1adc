import { celEnv, celFunc, CelScalar, isCelError, parse, plan, type CelInput } from '@bufbuild/cel';
import { compareVersions, parseTolerantVersion } from '@olm-ts/api';
import { BudgetExceededError } from '../budget.ts';
import { quote } from '../explain/wording.ts';
import type { Matcher } from '../properties.ts';
import { addMeters, Meter, RULE_COST_LIMIT } from './cel-cost.ts';
import { checkNames } from './cel-names.ts';
import { InvalidConstraintError } from './parse.ts';

const MAX_RULE_LENGTH = 16_384;
const { DYN, INT } = CelScalar;

const semverCompare = celFunc('semver_compare', [DYN, DYN], INT, (a, b) =>
  BigInt(compareVersions(versionOf(a), versionOf(b))),
);

function versionOf(value: unknown) {
  const version = parseTolerantVersion(String(value));
  if (!version) throw new TypeError('semver_compare takes two versions');
  return version;
}

// Evaluation is synchronous, so all rules can share one meter.
const meter = new Meter();
const environment = celEnv({ funcs: [semverCompare, ...meter.functions], re2: meter.patterns });

/** Compiles the rule of a `cel` constraint. An operator on which it fails to run does not match. */
export function compileRule(rule: string): Matcher {
  const quoted = quote(rule, 100);
  const invalid = (cause: string) => new InvalidConstraintError(`the CEL rule ${quoted} ${cause}`);
  if (rule.length > MAX_RULE_LENGTH) throw invalid(`is over ${MAX_RULE_LENGTH} characters long`);

  let program: ReturnType<typeof plan>;
  try {
    const { expr } = parse(rule);
    checkNames(expr, environment);
    program = plan(environment, addMeters(expr));
  } catch (error) {
    throw invalid(`does not compile: ${error instanceof Error ? error.message : String(error)}`);
  }
  const evaluate = (properties: unknown) => {
    meter.reset();
    return program({ properties: properties as CelInput });
  };

  // The library has no type checker, so a trial run shows what type the rule has.
  const trial = evaluate([]);
  if (typeof trial !== 'boolean' && !isCelError(trial)) throw invalid('is not true or false');

  return ({ properties }, budget) => {
    const result = evaluate(properties);
    if (meter.exhausted) {
      throw new BudgetExceededError(
        `The CEL rule ${quoted} costs more than ${RULE_COST_LIMIT} steps on one bundle. ` +
          'Simplify the rule, or choose a version of the operator that does not have it.',
      );
    }
    budget.spend(meter.cost);
    return result === true;
  };
}
