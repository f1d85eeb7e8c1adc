import { keyOf } from '@olm-ts/api';
import type { Candidates } from '../candidates.ts';
import { indexOf } from '../catalogs/catalog-index.ts';
import type { NotFoundFact } from '../conflict.ts';
import type { Subject } from './upgrade-options.ts';
import { newestFirst } from './version-pin.ts';

/** Names the first thing that a Subscription asks for and its catalog lacks, if there is one. */
export function findMissing(
  { request, catalog, channels, current, pin }: Subject,
  { catalogs, namespace }: Candidates,
): NotFoundFact | undefined {
  const { source = '', sourceNamespace = namespace, channel = '', startingCSV } = request;
  const fact = (missing: NotFoundFact['missing'], wanted: string, available: string[]) => ({
    kind: 'not-found' as const,
    subscription: request.name,
    missing,
    wanted,
    available: [...new Set(available)],
    catalog: catalog?.id ?? { name: source, namespace: sourceNamespace },
    package: request.package,
    channel,
  });

  if (!catalog?.entries.length) {
    const others = catalogs.filter((each) => each !== catalog).map(({ id }) => keyOf(id));
    return fact('catalog', catalog?.name ?? source, others);
  }
  const index = indexOf(catalog.entries);
  const allChannels = index.channelsOf(request.package).map(({ name }) => name);
  if (allChannels.length === 0) {
    const similar = index.packages.filter((name) => resembles(name, request.package));
    return fact('package', request.package, similar.sort());
  }
  if (channels.length === 0) return fact('channel', channel, allChannels);

  if (current ? !pin?.rollsBack(current.content) : !startingCSV && !pin) return undefined;
  const entries = channels.flatMap((each) => each.entries).sort(newestFirst);
  const starts = entries.filter(({ name }) => current || !startingCSV || name === startingCSV);
  if (starts.length === 0) {
    const names = entries.map(({ name }) => name);
    return fact('startingCSV', startingCSV ?? '', names);
  }
  if (pin && !starts.some((entry) => pin.includes(entry))) {
    const versions = starts.map(({ version }) => version);
    return fact('version', pin.text, versions);
  }
  return undefined;
}

function resembles(name: string, wanted: string): boolean {
  const stem = (text: string) => text.toLowerCase().replace(/operator|[^a-z\d]/g, '');
  return stem(wanted) !== '' && stem(name).includes(stem(wanted));
}
