import { parseRange, type Property } from '@olm-ts/api';
import type { Constraint } from '../conflict.ts';
import { apiKey, type Matcher } from '../properties.ts';
import { parseConstraint } from './parse.ts';

/** A constraint that is ready to test operators. */
export interface Requirement {
  readonly constraint: Constraint;
  /** Equal for equal constraints. */
  readonly key: string;
  readonly matches: Matcher;
}

const compiled = new WeakMap<readonly Property[], Requirement[]>();

/**
 * The distinct requirements among some properties, in their order.
 * @throws InvalidConstraintError, InvalidRangeError
 */
export async function requirementsOf(properties: readonly Property[]): Promise<Requirement[]> {
  const known = compiled.get(properties);
  if (known) return known;

  const constraints = properties.flatMap((property) => parseConstraint(property) ?? []);
  const distinct = new Map(constraints.map((each) => [JSON.stringify(each), each]));
  const requirements = [];
  for (const [key, constraint] of distinct) {
    requirements.push({ constraint, key, matches: await compile(constraint) });
  }
  compiled.set(properties, requirements);
  return requirements;
}

async function compile(constraint: Constraint): Promise<Matcher> {
  switch (constraint.kind) {
    case 'api': {
      const key = apiKey(constraint.api);
      return ({ claims }) => claims.has(key);
    }
    case 'package': {
      const range = parseRange(constraint.versionRange);
      return ({ package: name, version }) =>
        name === constraint.package && version !== undefined && range.includes(version);
    }
    case 'label':
      return ({ labels }) => labels.includes(constraint.label);
    case 'cel':
      return (await import('./cel.ts')).compileRule(constraint.rule);
    default: {
      const children = await Promise.all(constraint.constraints.map(compile));
      return (operator, budget) => {
        budget.spend(children.length);
        const holds = (child: Matcher) => child(operator, budget);
        if (constraint.kind === 'all') return children.every(holds);
        return children.some(holds) === (constraint.kind === 'any');
      };
    }
  }
}
