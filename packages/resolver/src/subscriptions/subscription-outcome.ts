import { BudgetExceededError } from '../budget.ts';
import { isOperator, type Operator } from '../candidates.ts';
import { describeConflict } from '../explain/for-people.ts';
import { listSome } from '../explain/wording.ts';
import type { Member, SolvedGroup } from '../groups.ts';
import type { HeldBack, SubscriptionOutcome } from '../outcome.ts';
import { solve, type Session } from '../solve.ts';
import { catalogOptions, subscriptionNeed, type Subscriber } from './subscriber.ts';
import { unreachableEntry } from './upgrade-options.ts';
import { newestFirst } from './version-pin.ts';

/** What a solved group means for one of its Subscriptions. */
export async function outcomeFor(
  subscriber: Subscriber,
  group: SolvedGroup,
  session: Session,
): Promise<SubscriptionOutcome | undefined> {
  const { request, catalog, channels, current, pin } = subscriber;
  const operator = pickOf(subscriber, group);
  if (!operator) return undefined;

  const change = changeTo(operator, subscriber);
  const beyond = pin?.beyond(channels, operator.content);
  const stranded = !request.hold && subscriber.need.options.length === 1 && operator === current;
  return {
    subscription: request.name,
    change,
    operator: operator.ref,
    heldBack:
      (await blockedPreference(subscriber, group, session)) ??
      (change === 'none' ? declinedUpgrade(subscriber, session) : undefined),
    beyond: beyond && catalog && session.candidates.fromCatalog(catalog, beyond).ref,
    outOfRange: stranded ? describeOutOfRange(subscriber, operator) : undefined,
    unreachable: stranded ? describeUnreachable(subscriber, operator) : undefined,
  };
}

function describeOutOfRange({ pin, channels }: Subscriber, { ref, content }: Operator) {
  if (!pin || pin.includes(content)) return undefined;
  const entries = channels.flatMap((each) => each.entries).sort(newestFirst);
  const inRange = entries.filter((entry) => pin.includes(entry));
  const versions = new Set((inRange.length > 0 ? inRange : entries).map(({ version }) => version));
  return (
    `${ref.name} is outside version "${pin.text}", and ` +
    (inRange.length > 0 ? 'no upgrade leads into it. ' : 'so is all that the channel has. ') +
    `Correct spec.version, or give one exact version and approve its plan: ${listSome([...versions], 'or')}.`
  );
}

function describeUnreachable(subscriber: Subscriber, { ref }: Operator): string | undefined {
  const target = unreachableEntry(subscriber);
  return (
    target &&
    `No upgrade leads from ${ref.name} to ${target.name} in channel ${target.channel}. ` +
      `Choose a channel that has ${ref.name}, or set spec.version to ${target.version} and approve its plan.`
  );
}

function pickOf({ need }: Member, { picks }: SolvedGroup): Operator | undefined {
  return need.options.filter(isOperator).find((option) => picks.has(option));
}

function changeTo(operator: Operator, { current, pin }: Subscriber): SubscriptionOutcome['change'] {
  if (!current) return 'install';
  if (operator.ref.name === current.ref.name) return 'none';
  return pin?.rollsBack(current.content) ? 'rollback' : 'upgrade';
}

/** Why the first choice was passed over, given what the Subscriptions before this one chose. */
async function blockedPreference(
  subscriber: Subscriber,
  group: SolvedGroup,
  session: Session,
): Promise<HeldBack | undefined> {
  const [preferred] = subscriber.need.options;
  if (!preferred?.ref || preferred.ref.name === pickOf(subscriber, group)?.ref.name)
    return undefined;

  const position = group.members.indexOf(subscriber);
  const roots = group.members.map((member, index) => {
    const fixed = index === position ? preferred : index < position && pickOf(member, group);
    return member.request && fixed ? subscriptionNeed(member.request.name, [fixed]) : member.need;
  });
  try {
    const { conflict } = await solve(roots, session);
    if (!conflict) return undefined;
    const { name } = subscriber.request;
    const facts = conflict.facts.filter(
      (fact) => fact.kind !== 'subscription' || fact.subscription !== name,
    );
    const message = `${preferred.ref.name} is held back. ${describeConflict({ facts })}`;
    return { operator: preferred.ref, cause: 'conflict', conflict, message };
  } catch (error) {
    // The selection stands, even if explaining it costs too much.
    if (error instanceof BudgetExceededError) return undefined;
    throw error;
  }
}

/** The upgrade that the Subscription's own `hold` or `version` turns down. */
function declinedUpgrade(subscriber: Subscriber, { candidates }: Session): HeldBack | undefined {
  const { request, current, pin } = subscriber;
  if (!request.hold && !pin) return undefined;
  const next = (limit: Subscriber['pin']) =>
    catalogOptions({ ...subscriber, pin: limit }, candidates).find(
      ({ ref }) => ref && ref.name !== current?.ref.name,
    )?.ref;

  const held = request.hold ? next(pin) : undefined;
  if (held) {
    const message = `${held.name} is available, but Subscription ${request.name} is on hold.`;
    return { operator: held, cause: 'hold', message };
  }
  const outside = pin && next(undefined);
  if (!outside) return undefined;
  const message = `${outside.name} is outside version "${pin.text}". Widen that to upgrade.`;
  return { operator: outside, cause: 'version', message };
}
