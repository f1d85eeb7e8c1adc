import { byName, FIELD_LIMITS, type CatalogEntry } from '@olm-ts/api';
import {
  standIn,
  type Candidate,
  type Candidates,
  type Need,
  type Operator,
} from '../candidates.ts';
import { indexOf } from '../catalogs/catalog-index.ts';
import type { Channel } from '../catalogs/channel.ts';
import { brokenChannel, catalogFor, unavailableCatalog } from '../catalogs/visible-catalogs.ts';
import type { Problem } from '../outcome.ts';
import type { SubscriptionRequest } from '../request.ts';
import { findMissing } from './not-found.ts';
import {
  needsJump,
  overtakes,
  upgradesIn,
  type NamedSubscription,
  type Subject,
} from './upgrade-options.ts';
import { VersionPin } from './version-pin.ts';

/** A Subscription with what it refers to, and its candidates. */
export interface Subscriber extends Subject {
  readonly need: Need;
}

/** Gives each Subscription a name of its own, and puts them in name order. */
export function nameSubscriptions(requests: readonly SubscriptionRequest[]): NamedSubscription[] {
  const taken = new Set(requests.map(({ name }) => name));
  const freeName = (base: string) => {
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return name;
  };
  return requests
    .map((each) => ({ ...each, name: each.name ?? freeName(each.package) }))
    .sort(byName);
}

export function subscribe(request: NamedSubscription, candidates: Candidates): Subscriber {
  const catalog = catalogFor(request, candidates.catalogs);
  const channels = indexOf(catalog?.entries ?? [])
    .channelsOf(request.package)
    .filter(({ name }) => !request.channel || name === request.channel);
  const current = candidates.installed.get(request.installedCSV ?? '');
  const { pin, problem } = readPin(request);
  const subject = { request, catalog, channels, current, pin };
  const needing = (options: readonly Candidate[]): Subscriber => ({
    ...subject,
    need: subscriptionNeed(request.name, options),
  });

  if (problem) return needing([standIn(problem)]);
  // An upgrade that never finishes is the usual reason to go back.
  const held = request.hold && current && !pin?.rollsBack(current.content) && current;
  if (catalog?.unavailable !== undefined) {
    return needing([held || standIn(unavailableCatalog(catalog))]);
  }
  const missing = findMissing(subject, candidates);
  if (missing) return { ...subject, need: { options: [], toFact: () => missing } };

  const options = catalogOptions(subject, candidates).filter(
    (option) =>
      !held ||
      (option.ref && option.origin && overtakes(subject, held.content, option.origin.entry)),
  );
  if (!current) return needing(options);
  for (const option of options) if (option.ref) markReplacement(option, current);
  return needing(pin?.rollsBack(current.content) ? options : [...options, current]);
}

export function subscriptionNeed(subscription: string, options: readonly Candidate[]): Need {
  return { options, toFact: (candidates) => ({ kind: 'subscription', subscription, candidates }) };
}

/** What a Subscription could move to, best first. */
export function catalogOptions(subject: Subject, candidates: Candidates): Candidate[] {
  const { catalog, channels, current, request } = subject;
  if (!catalog) return [];
  const ignoresOrder = !current && request.startingCSV;
  return channels.flatMap((channel): Candidate[] =>
    channel.defect && !ignoresOrder
      ? [standIn(brokenChannel(catalog, channel))]
      : wantedEntries(subject, channel).map((entry) => candidates.fromCatalog(catalog, entry)),
  );
}

function wantedEntries(subject: Subject, channel: Channel): readonly CatalogEntry[] {
  const { current, pin } = subject;
  const { startingCSV, excluded } = subject.request;
  if (!current) {
    if (startingCSV) return channel.entries.filter(({ name }) => name === startingCSV);
    return pin?.select(channel) ?? channel.ordered;
  }
  if (pin?.rollsBack(current.content)) return pin.select(channel);
  const upgrades =
    pin && needsJump(subject) ? pin.select(channel) : upgradesIn(subject, current.content, channel);
  return upgrades.filter(({ name }) => !excluded?.includes(name));
}

function markReplacement(successor: Operator, current: Operator): void {
  successor.replaces = current;
  // Within one package, the claim on that package keeps the two apart already.
  if (successor.ref.package === current.ref.package) return;
  const exclusion = { kind: 'replacement', replaced: current.ref } as const;
  for (const operator of [successor, current]) {
    operator.claims = new Map(operator.claims).set(`replaces ${current.ref.name}`, exclusion);
  }
}

function readPin({ name, version }: NamedSubscription): { pin?: VersionPin; problem?: Problem } {
  try {
    return version ? { pin: new VersionPin(version) } : {};
  } catch {
    const { length } = version ?? '';
    const shown =
      length > FIELD_LIMITS.version
        ? `of ${length} characters, where the limit is ${FIELD_LIMITS.version}`
        : JSON.stringify(version);
    const message =
      `Subscription ${name} has the invalid version ${shown}. ` +
      'Write a version such as "1.2.3", or a range such as "~1.2" or ">=1.2.0 <2.0.0".';
    return { problem: { code: 'INVALID_VERSION_RANGE', message } };
  }
}
