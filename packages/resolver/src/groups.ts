import { getOrCreate, groupBy } from '@olm-ts/api';
import { BudgetExceededError } from './budget.ts';
import { isOperator, type Candidate, type Need, type Operator } from './candidates.ts';
import type { Conflict } from './conflict.ts';
import type { Problem } from './outcome.ts';
import { packageClaim } from './properties.ts';
import { solve, type Session } from './solve.ts';
import type { Subscriber } from './subscriptions/subscriber.ts';

/** A Subscription, or an installed CSV that has none. */
export type Member =
  Subscriber | { readonly request?: undefined; readonly current: Operator; readonly need: Need };

/** A group and how solving it went. It succeeded if it has neither a conflict nor problems. */
export interface SolvedGroup {
  readonly members: readonly Member[];
  readonly picks: ReadonlySet<Candidate>;
  readonly conflict?: Conflict;
  readonly problems: readonly Problem[];
  /** The needs of what is picked, and of what runs until the picks are installed. */
  readonly needs: ReadonlyMap<Candidate, readonly Need[]>;
}

/**
 * Solves each member alone, then joins those whose answers touch and solves them together, until
 * none touch. Answers that do not touch are the same as one joint answer would be, so groups are
 * tied by what would really be installed, not by what some long-replaced version once needed.
 */
export async function solveInGroups(members: readonly Member[], session: Session) {
  const solved = new Map<Member | undefined, SolvedGroup>();
  let parts = members.map((member) => [member]);
  for (;;) {
    const groups: SolvedGroup[] = [];
    for (const part of parts) {
      const known = solved.get(part[0]);
      const group = known?.members.length === part.length ? known : await solveGroup(part, session);
      solved.set(part[0], group);
      groups.push(group);
    }
    const leaderOf = tieTogether(groups);
    parts = [...groupBy(members, leaderOf).values()];
    if (parts.length === groups.length) return groups;
  }
}

async function solveGroup(members: readonly Member[], session: Session): Promise<SolvedGroup> {
  const running = members.flatMap(({ current }) => current ?? []);
  const needs = new Map<Candidate, readonly Need[]>();
  session.budget.renew();
  try {
    for (const operator of running)
      needs.set(operator, await session.candidates.demandsOf(operator));
    const roots = members.map(({ need }) => need);
    const { picks = new Set<Candidate>(), conflict } = await solve(roots, session);
    for (const pick of picks) needs.set(pick, await session.candidates.demandsOf(pick));
    const problems = [...needs.keys()].flatMap(({ problem }) => problem ?? []);
    return { members, picks, conflict, problems, needs };
  } catch (error) {
    if (!(error instanceof BudgetExceededError)) throw error;
    const problems = [{ code: 'BUDGET_EXCEEDED', message: error.message } as const];
    return { members, picks: new Set(), problems, needs };
  }
}

/** The operators and claims that a group occupies. A failed one keeps what it is waiting for. */
function footprintOf({ members, picks }: SolvedGroup): (Candidate | string)[] {
  const wished = picks.size > 0 ? [] : members.flatMap(({ need }) => need.options.slice(0, 1));
  const candidates = [...picks, ...wished, ...members.flatMap(({ current }) => current ?? [])];
  return [
    ...candidates.filter(isOperator),
    ...candidates.flatMap(({ claims }) => [...claims.keys()]),
    ...members.flatMap(({ request }) => (request ? packageClaim(request.package)[0] : [])),
  ];
}

/** Ties groups that occupy the same thing, or where one occupies what the other could need. */
function tieTogether(groups: readonly SolvedGroup[]): (member: Member) => object {
  const parents = new Map<object, object>();
  const leaderOf = (item: object): object => {
    let leader = item;
    for (let parent; (parent = parents.get(leader));) leader = parent;
    if (leader !== item) parents.set(item, leader);
    return leader;
  };
  const tie = (a: object, b: object) => {
    if (leaderOf(a) !== leaderOf(b)) parents.set(leaderOf(a), leaderOf(b));
  };

  const occupants = new Map<Candidate | string, SolvedGroup>();
  for (const group of groups) {
    for (const member of group.members) tie(member, group);
    for (const item of footprintOf(group)) {
      const first = getOrCreate(occupants, item, () => group);
      tie(group, first);
    }
  }
  for (const group of groups) {
    for (const { options } of [...group.needs.values()].flat()) {
      for (const option of options) {
        const occupant = occupants.get(option);
        if (occupant) tie(group, occupant);
      }
    }
  }
  return leaderOf;
}
