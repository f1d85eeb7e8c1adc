import { keyOf } from '@olm-ts/api';
import type { Selection, SubscriptionOutcome } from '../outcome.ts';
import { describeConstraint } from './wording.ts';

/** Why a bundle was chosen, one sentence a reason. `outcomes` are those of its resolution or group. */
export function whySelected(
  selection: Selection,
  outcomes: readonly SubscriptionOutcome[],
): string[] {
  const { channel, catalog, entry, requiredBy, subscriptions } = selection;
  const own = outcomes.filter(({ subscription }) => subscriptions.includes(subscription));
  const reasons = [
    ...own.map((outcome) => `Subscription ${outcome.subscription} ${wish(selection, outcome)}.`),
    ...own.flatMap(({ heldBack }) => heldBack?.message ?? []),
    ...requiredBy.map(
      ({ name, constraint }) => `${name} requires ${describeConstraint(constraint)}.`,
    ),
  ];
  if (subscriptions.length > 0) return reasons;
  const place = channel === entry.defaultChannel ? 'the default channel' : 'channel';
  return [
    ...reasons,
    `It is the most preferred match that fits, from ${place} ${channel} of catalog ${keyOf(catalog)}.`,
  ];
}

function wish(
  { channel, entry, replaces, rollback, jump }: Selection,
  { heldBack }: SubscriptionOutcome,
) {
  if (rollback) return `asks for exactly this older version`;
  if (jump) return `asks for exactly this version, to which no upgrade leads`;
  const best = heldBack ? 'the best remaining' : 'its first';
  if (!replaces) return `has it as ${best} choice in channel ${channel}`;
  const upgrade = `has it as ${best} upgrade in channel ${channel}`;
  if (entry.replaces === replaces) return `${upgrade}: it replaces ${replaces}`;
  if (!entry.skipRange && !entry.skips?.includes(replaces))
    return `${upgrade}: it gets past a broken version`;
  const edge = entry.skips?.includes(replaces)
    ? 'skips'
    : `has skipRange ${entry.skipRange}, which covers`;
  return `${upgrade}: it ${edge} ${replaces}`;
}
