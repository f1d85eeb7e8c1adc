import { getOrCreate } from '@olm-ts/api';
import type { Budget } from '../budget.ts';
import type { Claimant, Demand, Rule } from './puzzle.ts';

/** Options that no solution has together, and the rules and earlier nogoods that prove it. */
export class Nogood<T, D> {
  readonly members = new Set<T>();
  readonly proof = new Set<Rule<D> | Nogood<T, D>>();

  /** Every rule that the proof rests on. */
  rules(): Set<Rule<D>> {
    const steps = new Set(this.proof);
    const rules = new Set<Rule<D>>();
    for (const step of steps) {
      if (step instanceof Nogood) for (const earlier of step.proof) steps.add(earlier);
      else rules.add(step);
    }
    return rules;
  }
}

/** What a search has picked so far, and what that rules out. */
export class Picks<T extends Claimant, D extends Demand<T>> {
  readonly picked = new Set<T>();
  readonly #holders = new Map<string, T>();
  /** Each nogood is filed under one member that is not picked, and looked at only when that is. */
  readonly #watches = new Map<T, Nogood<T, D>[]>();
  readonly #applies: (claim: string) => boolean;
  readonly #budget: Budget;

  constructor(applies: (claim: string) => boolean, budget: Budget) {
    this.#applies = applies;
    this.#budget = budget;
  }

  add(option: T): void {
    this.#budget.spend(option.claims.size);
    this.picked.add(option);
    for (const claim of option.claims.keys()) {
      if (this.#applies(claim)) this.#holders.set(claim, option);
    }
  }

  remove(option: T): void {
    this.picked.delete(option);
    for (const claim of option.claims.keys()) this.#holders.delete(claim);
  }

  meets({ options }: D): boolean {
    this.#budget.spend(options.length);
    return options.some((option) => this.picked.has(option));
  }

  cannotMeet({ options }: D): boolean {
    return options.every((option) => !this.picked.has(option) && this.rulesOut(option));
  }

  learn(nogood: Nogood<T, D>, unpickedMember: T): void {
    getOrCreate(this.#watches, unpickedMember, (): Nogood<T, D>[] => []).push(nogood);
  }

  /** Whether the picks forbid an option. If so, those to blame and the reason join `failure`. */
  rulesOut(option: T, failure?: Nogood<T, D>): boolean {
    this.#budget.spend(1);
    for (const claim of option.claims.keys()) {
      const holder = this.#holders.get(claim);
      if (!holder) continue;
      failure?.members.add(holder);
      failure?.proof.add(claim);
      return true;
    }

    const nogood = this.#nogoodCompletedBy(option);
    if (nogood && failure) {
      for (const member of nogood.members) if (member !== option) failure.members.add(member);
      failure.proof.add(nogood);
    }
    return nogood !== undefined;
  }

  #nogoodCompletedBy(option: T): Nogood<T, D> | undefined {
    const watched = this.#watches.get(option) ?? [];
    for (let nogood; (nogood = watched.at(-1)); watched.pop()) {
      this.#budget.spend(nogood.members.size);
      const free = [...nogood.members].find((each) => each !== option && !this.picked.has(each));
      if (!free) return nogood;
      this.learn(nogood, free);
    }
    return undefined;
  }
}
