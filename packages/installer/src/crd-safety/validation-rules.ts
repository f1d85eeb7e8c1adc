import { setImmediate as nextTurn } from 'node:timers/promises';
import { celEnv, isCelError, parse, plan, type CelInput } from '@bufbuild/cel';
import { addMeters, checkNames, Meter } from '@olm-ts/resolver/cel-cost';
import { ruleFunctions, ruleValue } from './rule-values.ts';
import type { Place, ValidationRule, Violation } from './schema-walk.ts';

const MAX_RULE_LENGTH = 16_384;
/** Failures that are the value's fault, and that the API server therefore has too. */
const VALUE_FAULT = /^field not found|out of bounds|by zero|overflow/;

let isInDoubt = false;
// The API server has not seen these rules yet, so nothing else limits what they cost.
const meter = new Meter();
const environment = celEnv({
  funcs: [...meter.functions, ...ruleFunctions(() => (isInDoubt = true))],
  re2: meter.patterns,
});

type Program = (bindings: { self: CelInput }) => unknown;
const programs = new WeakMap<ValidationRule, Program | undefined>();

function compile(rule: string): Program | undefined {
  if (rule.length > MAX_RULE_LENGTH) return undefined;
  try {
    const { expr } = parse(rule);
    checkNames(expr, environment, ['self']);
    return plan(environment, addMeters(expr));
  } catch {
    return undefined;
  }
}

function failure(rule: ValidationRule, self: CelInput): string | undefined {
  if (!programs.has(rule)) programs.set(rule, compile(rule.rule));
  meter.reset();
  isInDoubt = false;
  const result = programs.get(rule)?.({ self });
  if (meter.exhausted || isInDoubt) return undefined;
  if (result === false) return rule.message ?? `failed rule: ${rule.rule}`;
  const isFault = isCelError(result) && VALUE_FAULT.test(result.message);
  return isFault ? `${result.message}, evaluating rule: ${rule.rule}` : undefined;
}

/**
 * The `x-kubernetes-validations` rules that a value breaks. Some give no answer, and so count as
 * kept: those about changes (`oldSelf`), those that need Kubernetes' own CEL libraries, and those
 * past the cost limit.
 */
export async function brokenRules({ value, schema, path }: Place): Promise<Violation[]> {
  if (value === null) return [];
  let self;
  try {
    self = ruleValue(value, schema);
  } catch {
    return [];
  }
  const violations = [];
  for (const rule of schema['x-kubernetes-validations'] ?? []) {
    const message = failure(rule, self);
    if (message !== undefined) violations.push({ path, about: path, check: rule.rule, message });
    await nextTurn();
  }
  return violations;
}
