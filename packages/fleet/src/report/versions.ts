import { keyOf, newestVersionFirst } from '@olm-ts/api';
import type { Offer } from '@olm-ts/run-bundle/cluster';
import type { Finding } from './findings.ts';
import type { Subject } from './subjects.ts';

export const isNewer = (version: string, than: string) => newestVersionFirst(version, than) < 0;

export function follows({ channels }: Subject, channel: string, defaultChannel: string): boolean {
  if (channels === 'default') return channel === defaultChannel;
  return channels.length === 0 || channels.includes(channel);
}

/** What the catalogs say of an operator. An error stands for a catalog that could not be read. */
export function versionFindings(subject: Subject, read: readonly (Offer | Error)[]): Finding[] {
  const { bundle, version, missingCatalog } = subject;
  if (!bundle || !version) return [];
  const offers = read.filter((each): each is Offer => !(each instanceof Error));
  const channels = offers.flatMap((offer) =>
    offer.channels.map((each) => ({
      ...each,
      isFollowed: follows(subject, each.name, offer.defaultChannel),
    })),
  );
  const followed = channels.filter(({ isFollowed }) => isFollowed);
  const entry = channels.flatMap(({ entries }) => entries).find(({ name }) => name === bundle);
  const unread = read.find((each) => each instanceof Error);
  if (unread && !entry)
    return (['orphaned', 'outdated'] as const).map((type) => ({
      type,
      message: unread.message,
      unchecked: true,
    }));

  const findings: Finding[] = [];
  if (!entry) {
    const cause = missingCatalog
      ? `CatalogSource ${keyOf(missingCatalog)} does not exist`
      : offers.length > 0
        ? `Its package no longer lists ${bundle}`
        : `No catalog has ${subject.package ?? bundle}`;
    findings.push({ type: 'orphaned', message: `${cause}, so it could not be installed again.` });
  } else if (followed.length === 0) {
    const others = channels.map(({ name }) => name).join(', ');
    findings.push({ type: 'orphaned', message: `Its channel is gone. There are ${others}.` });
  }

  const newestOf = (among: typeof channels) =>
    among
      .flatMap(({ name, entries }) => entries.map((each) => ({ ...each, channel: name })))
      .filter((each) => isNewer(each.version, version))
      .sort((a, b) => newestVersionFirst(a.version, b.version))[0];
  // Other channels may hold previews, so only the default one is recommended.
  const recommended = channels.filter(({ name }) => offers[0]?.defaultChannel === name);
  const newest = newestOf(followed) ?? newestOf(recommended);
  if (newest) {
    const message = `Channel ${newest.channel} has ${newest.version}.`;
    findings.push({ type: 'outdated', message, mendedBy: newest.version });
  }

  const named = subject.channels === 'default' || subject.channels.length > 0 ? followed : [];
  const notices = [...offers, ...named, entry].flatMap((each) => each?.deprecation ?? []);
  if (notices.length > 0 && !subject.findings.some(({ type }) => type === 'deprecated'))
    findings.push({ type: 'deprecated', message: [...new Set(notices)].join(' ') });
  return findings;
}
