import type { CatalogEntry } from '@olm-ts/api';
import type { Operator } from '../candidates.ts';
import { skipsOver, succeeds, type Channel } from '../catalogs/channel.ts';
import type { VisibleCatalog } from '../catalogs/visible-catalogs.ts';
import type { InstalledOperator, SubscriptionRequest } from '../request.ts';
import { newestFirst, type VersionPin } from './version-pin.ts';

export type NamedSubscription = SubscriptionRequest & { readonly name: string };

/** A Subscription with what it refers to. */
export interface Subject {
  readonly request: NamedSubscription;
  readonly catalog: VisibleCatalog | undefined;
  readonly channels: readonly Channel[];
  readonly current: Operator | undefined;
  readonly pin: VersionPin | undefined;
}

const lists = (entries: readonly CatalogEntry[], { name }: InstalledOperator) =>
  entries.some((entry) => entry.name === name);

/** The entries of a channel that have an edge from `from`, and that the Subscription may take. */
function successorsOf(
  from: InstalledOperator,
  { request, pin }: Subject,
  channel: Channel,
): readonly CatalogEntry[] {
  const position = channel.ordered.findIndex(({ name }) => name === from.name);
  const ordered =
    (request.forwardOnly || pin) && position >= 0
      ? channel.ordered.slice(0, position)
      : channel.ordered;
  if (pin) return pin.successors({ ...channel, ordered }, from);
  return ordered.filter((entry) => succeeds(entry, from));
}

/** What an installed operator could upgrade to in one channel, best first. */
export function upgradesIn(
  subject: Subject,
  current: InstalledOperator,
  channel: Channel,
): readonly CatalogEntry[] {
  const { request, channels } = subject;
  const direct = successorsOf(current, subject, channel);
  const earlier = request.hold ? [] : (request.takingOverFrom ?? []);
  const refused = [...(request.refused ?? []), ...(request.excluded ?? [])].map(
    (name) =>
      channel.entries.find((entry) => entry.name === name) ?? { name, version: '', properties: [] },
  );
  // A fix for a version that was withdrawn may well have a lower number.
  const isWithdrawn = !channels.some(({ ordered }) => lists(ordered, current));
  const detours = [...earlier, ...refused]
    .flatMap((from) => successorsOf(from, subject, channel))
    .filter((entry) => newestFirst(entry, current) < 0 || (isWithdrawn && earlier.length > 0));
  if (detours.length === 0) return direct;
  return [...new Set([...channel.ordered, ...direct, ...detours])].filter(
    (entry) => direct.includes(entry) || detours.includes(entry),
  );
}

/** Whether the catalog says that an entry need not wait for `current` to finish its rollout. */
export function overtakes(
  { request: { takingOverFrom } }: Subject,
  current: InstalledOperator,
  entry: CatalogEntry,
): boolean {
  if (!takingOverFrom) return false;
  if (entry.skips?.includes(current.name)) return true;
  return skipsOver(entry, current) && takingOverFrom.some((from) => succeeds(entry, from));
}

/** The refused versions that an entry is reached through, and that the channel still offers. */
export function bypassedBy({ request, channels, current }: Subject, entry: CatalogEntry): string[] {
  if (!current || succeeds(entry, current.content)) return [];
  const ordered = channels.find(({ name }) => name === entry.channel)?.ordered ?? [];
  return ordered
    .slice(ordered.indexOf(entry) + 1)
    .map(({ name }) => name)
    .filter((name) => request.refused?.includes(name) && !request.excluded?.includes(name))
    .reverse();
}

/** Whether no edge leads to the newer version that the Subscription names exactly. */
export function needsJump(subject: Subject): boolean {
  const { request, channels, current, pin } = subject;
  if (!current || request.hold || !pin?.isExactlyNewerThan(current.content)) return false;
  return channels.every((channel) => upgradesIn(subject, current.content, channel).length === 0);
}

/** The entry that a Subscription asks for, if its installed version has no upgrade at all. */
export function unreachableEntry(subject: Subject): CatalogEntry | undefined {
  const { channels, pin } = subject;
  const current = subject.current?.content;
  if (!current || channels.some((each) => upgradesIn(subject, current, each).length > 0))
    return undefined;
  const targets = channels.flatMap((each) => (pin?.select(each) ?? each.ordered).slice(0, 1));
  const [target] = targets.toSorted(newestFirst);
  if (!target || targets.some((each) => newestFirst(each, current) === 0)) return undefined;
  const isAtHome =
    pin?.includes(current) ?? channels.some(({ entries }) => lists(entries, current));
  return isAtHome && newestFirst(target, current) > 0 ? undefined : target;
}
