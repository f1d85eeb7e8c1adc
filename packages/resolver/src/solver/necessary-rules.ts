import { getOrCreate } from '@olm-ts/api';
import type { Budget } from '../budget.ts';
import type { Claimant, Demand, Puzzle, Rule } from './puzzle.ts';

/**
 * Finds rules that a core cannot do without, many for the price of one search ("model rotation").
 * Picks that break exactly one rule prove it necessary. Adding or removing a single pick often
 * mends that rule and breaks exactly one other, which is then necessary too.
 */
export class NecessaryRules<T extends Claimant, D extends Demand<T>> {
  readonly found = new Set<Rule<D>>();
  readonly #owners = new Map<D, T>();
  readonly #optionsOf = new Map<Rule<D>, T[]>();
  readonly #rulesOf = new Map<T, Rule<D>[]>();
  readonly #budget: Budget;

  private constructor(budget: Budget) {
    this.#budget = budget;
  }

  static async among<T extends Claimant, D extends Demand<T>>(
    core: ReadonlySet<Rule<D>>,
    puzzle: Puzzle<T, D>,
    budget: Budget,
  ): Promise<NecessaryRules<T, D>> {
    const finder = new NecessaryRules<T, D>(budget);
    const demands = [...core].filter((rule) => typeof rule !== 'string');
    for (const demand of demands) for (const option of demand.options) finder.#link(demand, option);
    for (const option of [...finder.#rulesOf.keys()]) {
      for (const claim of option.claims.keys()) if (core.has(claim)) finder.#link(claim, option);
      for (const demand of await puzzle.demandsOf(option)) {
        if (!core.has(demand)) continue;
        finder.#owners.set(demand, option);
        finder.#link(demand, option);
      }
    }
    return finder;
  }

  /** Takes `picks` that break `broken` and no other rule of `core`. */
  async add(broken: Rule<D>, picks: ReadonlySet<T>, core: ReadonlySet<Rule<D>>): Promise<void> {
    const model = new Set(picks);
    const flip = (option: T) => model.delete(option) || model.add(option);
    const visit = (rule: Rule<D>, flipped?: T) => {
      this.found.add(rule);
      return { flipped, untried: (this.#optionsOf.get(rule) ?? []).values() };
    };

    const path = [visit(broken)];
    for (let step; (step = path.at(-1));) {
      if (this.#budget.mayBeDue) await this.#budget.pauseIfDue();
      const { value: option } = step.untried.next();
      if (!option) {
        if (step.flipped) flip(step.flipped);
        path.pop();
        continue;
      }
      // Only rules that mention the option can change, and the broken rule is one of them.
      flip(option);
      const rules = this.#rulesOf.get(option) ?? [];
      const [next, another] = rules.filter((rule) => core.has(rule) && this.#breaks(model, rule));
      if (next && !another && !this.found.has(next)) path.push(visit(next, option));
      else flip(option);
    }
  }

  #link(rule: Rule<D>, option: T): void {
    this.#budget.spend(1);
    getOrCreate(this.#optionsOf, rule, (): T[] => []).push(option);
    getOrCreate(this.#rulesOf, option, (): Rule<D>[] => []).push(rule);
  }

  #breaks(model: ReadonlySet<T>, rule: Rule<D>): boolean {
    const options = this.#optionsOf.get(rule) ?? [];
    this.#budget.spend(options.length);
    if (typeof rule === 'string') return options.filter((option) => model.has(option)).length > 1;
    const owner = this.#owners.get(rule);
    return (!owner || model.has(owner)) && !rule.options.some((option) => model.has(option));
  }
}
