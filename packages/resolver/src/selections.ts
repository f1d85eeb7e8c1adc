import { byName, getOrCreate, groupBy } from '@olm-ts/api';
import { isOperator, type Candidate } from './candidates.ts';
import type { SolvedGroup } from './groups.ts';
import type { Selection } from './outcome.ts';
import type { Subscriber } from './subscriptions/subscriber.ts';
import { bypassedBy, needsJump } from './subscriptions/upgrade-options.ts';

type Dependent = Selection['requiredBy'][number];

/** The picks of a solved group that are not installed yet. */
export function selectionsOf(group: SolvedGroup, subscribers: readonly Subscriber[]): Selection[] {
  const dependents = dependentsIn(group);
  const byPackage = groupBy(subscribers, ({ request }) => request.package);

  const selections = [...group.picks].filter(isOperator).flatMap((operator) => {
    if (!operator.origin) return [];
    const { catalog, entry } = operator.origin;
    const matching = (byPackage.get(entry.package) ?? []).filter(
      (each) =>
        each.catalog === catalog && each.channels.some(({ name }) => name === entry.channel),
    );
    const bypasses = matching.flatMap((each) => bypassedBy(each, entry));
    return {
      name: entry.name,
      package: entry.package,
      channel: entry.channel,
      version: entry.version,
      catalog: catalog.id,
      entry,
      replaces: operator.replaces?.ref.name,
      alreadyInstalled: operator.replaces?.ref.name === entry.name,
      rollback: matching.some(({ pin, current }) => current && pin?.rollsBack(current.content)),
      ...(matching.some(needsJump) && { jump: true }),
      ...(bypasses.length > 0 && { bypasses }),
      subscriptions: matching.map(({ request }) => request.name),
      requiredBy: dependents.get(operator) ?? [],
    };
  });
  return selections.sort(byName);
}

function dependentsIn({ picks, needs }: SolvedGroup): Map<Candidate, Dependent[]> {
  const dependents = new Map<Candidate, Dependent[]>();
  for (const operator of [...picks].filter(isOperator)) {
    for (const { options, constraint } of needs.get(operator) ?? []) {
      const provider = options.find((option) => picks.has(option));
      if (!provider || !constraint || provider === operator) continue;
      const dependent = { name: operator.ref.name, constraint };
      getOrCreate(dependents, provider, (): Dependent[] => []).push(dependent);
    }
  }
  return dependents;
}
