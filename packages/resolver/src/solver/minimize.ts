import { BudgetExceededError, type Budget } from '../budget.ts';
import { NecessaryRules } from './necessary-rules.ts';
import type { Claimant, Demand, Puzzle, Rule } from './puzzle.ts';
import { search } from './search.ts';

/** Drops rules from a failed search's core for as long as the rest still has no solution. */
export async function minimize<T extends Claimant, D extends Demand<T>>(
  puzzle: Puzzle<T, D>,
  core: ReadonlySet<Rule<D>>,
  budget: Budget,
): Promise<{ rules: ReadonlySet<Rule<D>>; minimal: boolean }> {
  // Without claims, a proof gives one reason for each option that it rejects, so none is spare.
  if (![...core].some((rule) => typeof rule === 'string')) return { rules: core, minimal: true };

  let rules = new Set(core);
  try {
    const necessary = await NecessaryRules.among(core, puzzle, budget);
    for (const rule of [...core].reverse()) {
      if (!rules.has(rule) || necessary.found.has(rule)) continue;
      budget.spend(rules.size);
      const only = new Set(rules);
      only.delete(rule);
      const answer = await search({ ...puzzle, only }, budget);
      if (answer.solved) await necessary.add(rule, answer.picks, rules);
      else rules = new Set(answer.core);
    }
    return { rules, minimal: true };
  } catch (error) {
    if (error instanceof BudgetExceededError) return { rules, minimal: false };
    throw error;
  }
}
