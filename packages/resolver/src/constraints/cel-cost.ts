import { celFunc, CelScalar, isCelList, isCelMap, type CelValue } from '@bufbuild/cel';
import { RE2JS } from '@bufbuild/re2';
import { childrenOf, type Expression } from './cel-names.ts';

export { checkNames } from './cel-names.ts';

/** What one rule may cost on one bundle. */
export const RULE_COST_LIMIT = 100_000;

const CHARACTERS_PER_STEP = 16;
/** RE2 expands a counted repetition, such as `a{1000}`, when it compiles a pattern. */
const MAX_REPETITION = 1000;
const COMPARISONS = new Set(['_==_', '_!=_', '@in']);
const SHALLOW = '@charge';
const DEEP = '@charge_deeply';
const { DYN } = CelScalar;

/** Rewrites a rule so that each value passes the meter. The library itself counts no cost. */
export function addMeters(expression: Expression): Expression {
  const { case: kind, value } = expression.exprKind;
  const compares = kind === 'callExpr' && COMPARISONS.has(value.function);
  for (const child of childrenOf(expression)) {
    const inner = addMeters({ ...child });
    // A dotted name such as `google.protobuf.Duration` has to stay in one piece.
    if (kind === 'selectExpr') continue;
    child.exprKind = {
      case: 'callExpr',
      value: {
        $typeName: 'cel.expr.Expr.Call',
        function: compares ? DEEP : SHALLOW,
        args: [inner],
      },
    };
  }
  return expression;
}

/** Adds up the cost of one evaluation. Past the limit, every metered expression fails at once. */
export class Meter {
  cost = 0;

  readonly functions = [
    celFunc(SHALLOW, [DYN], DYN, (value) => (this.#charge(sizeOf(value)), value)),
    celFunc(DEEP, [DYN], DYN, (value) => (this.#chargeDeeply(value), value)),
  ];

  readonly patterns = {
    compile: (pattern: string) => ({
      test: (text: string) => {
        const repetitions = pattern.includes('{') ? pattern.split('{').length * MAX_REPETITION : 0;
        const size = pattern.length + repetitions;
        this.#charge((size * (1 + text.length / CHARACTERS_PER_STEP)) / 4);
        return RE2JS.compile(pattern).test(text);
      },
    }),
  };

  get exhausted(): boolean {
    return this.cost > RULE_COST_LIMIT;
  }

  reset(): void {
    this.cost = 0;
  }

  #charge(steps: number): void {
    this.cost += steps;
    if (this.exhausted) throw new RangeError('the cost limit is reached');
  }

  #chargeDeeply(value: CelValue): void {
    this.#charge(sizeOf(value));
    if (!isCelList(value) && !isCelMap(value)) return;
    for (const item of value.values()) this.#chargeDeeply(item);
  }
}

function sizeOf(value: CelValue): number {
  if (typeof value === 'string' || value instanceof Uint8Array) {
    return 1 + Math.floor(value.length / CHARACTERS_PER_STEP);
  }
  return isCelList(value) || isCelMap(value) ? 1 + value.size : 1;
}
