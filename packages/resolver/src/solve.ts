import { compareText } from '@olm-ts/api';
import type { Budget } from './budget.ts';
import { isOperator, type Candidate, type Candidates, type Need } from './candidates.ts';
import type { Conflict, Fact } from './conflict.ts';
import { minimize } from './solver/minimize.ts';
import type { Rule } from './solver/puzzle.ts';
import { search } from './solver/search.ts';

/** What every part of one resolution shares. */
export interface Session {
  readonly candidates: Candidates;
  readonly budget: Budget;
}

/** The preferred way to meet some needs, or a minimal reason that there is none. */
export async function solve(
  roots: readonly Need[],
  { candidates, budget }: Session,
): Promise<{ picks?: ReadonlySet<Candidate>; conflict?: Conflict }> {
  const puzzle = { roots, demandsOf: candidates.demandsOf };
  const answer = await search<Candidate, Need>(puzzle, budget);
  if (answer.solved) return { picks: answer.picks };
  const { rules, minimal } = await minimize<Candidate, Need>(puzzle, answer.core, budget);
  return { conflict: { namespace: candidates.namespace, facts: factsOf(rules, roots), minimal } };
}

/** In the order of a story: what is asked for, what that needs, and what cannot go together. */
function factsOf(rules: ReadonlySet<Rule<Need>>, roots: readonly Need[]): Fact[] {
  const requirements = [...rules].filter((rule) => typeof rule !== 'string');
  const needs = [...new Set([...roots.filter((root) => rules.has(root)), ...requirements])];
  const operatorsOf = ({ options }: Need) => options.filter(isOperator);
  const involved = [...new Set(needs.flatMap(operatorsOf))];

  const claims = [...rules].filter((rule) => typeof rule === 'string').sort(compareText);
  const exclusions = claims.flatMap((claim) => {
    const holders = involved.filter((operator) => operator.claims.has(claim));
    const exclusion = holders[0]?.claims.get(claim);
    return exclusion ? [{ ...exclusion, operators: holders.map(({ ref }) => ref) }] : [];
  });
  return [
    ...needs.map((need) => need.toFact(operatorsOf(need).map(({ ref }) => ref))),
    ...exclusions,
  ];
}
