import { byName } from '@olm-ts/api';
import { Budget } from './budget.ts';
import { Candidates } from './candidates.ts';
import { describeConflict } from './explain/for-people.ts';
import { describeConflictAsOlm } from './explain/in-olm-words.ts';
import { solveInGroups, type Member, type SolvedGroup } from './groups.ts';
import type { Failure, Group, Resolution, Success } from './outcome.ts';
import type { ResolveOptions, ResolveRequest } from './request.ts';
import { selectionsOf } from './selections.ts';
import type { Session } from './solve.ts';
import { nameSubscriptions, subscribe, type Subscriber } from './subscriptions/subscriber.ts';
import { outcomeFor } from './subscriptions/subscription-outcome.ts';

/**
 * Chooses what to install in one namespace, in OLM's order of preference. An installed operator
 * moves by at most one upgrade; `upgradePath` gives them all.
 *
 * Bad content is reported in the result. The promise rejects only if `signal` aborts.
 */
export async function resolve(
  request: ResolveRequest,
  options: ResolveOptions = {},
): Promise<Resolution> {
  options.signal?.throwIfAborted();
  return resolveWithin(request, new Budget(options));
}

export async function resolveWithin(request: ResolveRequest, budget: Budget): Promise<Resolution> {
  const candidates = new Candidates(request, budget);
  const session = { candidates, budget };
  const subscribers = [];
  for (const subscription of nameSubscriptions(request.subscriptions)) {
    subscribers.push(subscribe(subscription, candidates));
    await budget.pauseIfDue();
  }
  if (subscribers.length === 0) return combine([]);

  const groups: Group[] = [];
  const members = [...unmanagedMembers(candidates, subscribers), ...subscribers];
  for (const solved of await solveInGroups(members, session)) {
    const result = failureOf(solved) ?? (await successOf(solved, session));
    const subscriptions = solved.members.flatMap(({ request }) => request?.name ?? []);
    const unmanaged = solved.members.flatMap((each) => (each.request ? [] : each.current.ref.name));
    const idle = subscriptions.length === 0 && result.ok && result.install.length === 0;
    if (!idle) groups.push({ ...result, subscriptions, unmanaged });
  }
  return combine(groups);
}

function unmanagedMembers({ installed }: Candidates, subscribers: readonly Subscriber[]): Member[] {
  const managed = new Set(subscribers.map(({ current }) => current));
  return [...installed.values()]
    .filter((operator) => !managed.has(operator))
    .map((current) => ({
      current,
      need: { options: [current], toFact: () => ({ kind: 'unmanaged', operator: current.ref }) },
    }));
}

function failureOf({ conflict, problems: all }: SolvedGroup): Failure | undefined {
  if (all.length > 0) {
    const problems = [...new Map(all.map((problem) => [problem.message, problem])).values()];
    const message = problems.map((problem) => problem.message).join('; ');
    const reason = 'ErrorPreventedResolution';
    return { ok: false, reason, problems, message, olmMessage: message };
  }
  if (!conflict) return undefined;
  return {
    ok: false,
    reason: 'ConstraintsNotSatisfiable',
    conflict,
    message: describeConflict(conflict),
    olmMessage: describeConflictAsOlm(conflict),
  };
}

async function successOf(group: SolvedGroup, session: Session): Promise<Success> {
  const subscribers = group.members.filter((member) => member.request !== undefined);
  const outcomes = [];
  session.budget.renew();
  for (const subscriber of subscribers) outcomes.push(await outcomeFor(subscriber, group, session));
  return {
    ok: true,
    install: selectionsOf(group, subscribers),
    outcomes: outcomes.filter((outcome) => outcome !== undefined),
  };
}

function combine(groups: readonly Group[]): Resolution {
  const failures = groups.filter((group) => !group.ok);
  const [first] = failures;
  if (first) {
    const { subscriptions, unmanaged, ...failure } = first;
    const all = (field: 'message' | 'olmMessage') =>
      [...new Set(failures.map((each) => each[field]))].join('\n');
    return { ...failure, message: all('message'), olmMessage: all('olmMessage'), groups };
  }
  const successes = groups.filter((group) => group.ok);
  return {
    ok: true,
    install: successes.flatMap(({ install }) => install).sort(byName),
    outcomes: successes.flatMap(({ outcomes }) => outcomes),
    groups,
  };
}
