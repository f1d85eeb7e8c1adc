import { keyOf, type CatalogSource } from '@olm-ts/api';
import { isInVersionRange, type SubscriptionRequest } from '@olm-ts/resolver';
import type { Offer } from '../cluster/offers.ts';
import { RunError } from '../errors.ts';

type Channel = Offer['channels'][number];

const refuse = (message: string) => new RunError('NOT_RESOLVABLE', message);
const SHOWN_VERSIONS = 10;

/** The catalog and channel to subscribe to. Between catalogs only a priority or the user decides. */
export function chooseOffer(
  offers: readonly Offer[],
  asked: SubscriptionRequest,
  { namespace, sources }: { namespace: string; sources: readonly CatalogSource[] },
): { offer: Offer; channel: Channel; entries: Channel['entries'] } {
  const names = offers.map(({ source }) => keyOf(source));
  const priorityOf = ({ source }: Offer) =>
    sources.find(({ metadata }) => keyOf(metadata) === keyOf(source))?.spec.priority ?? 0;
  const [offer, rival] = offers
    .filter(({ source }) => !asked.source || [source.name, keyOf(source)].includes(asked.source))
    .sort((a, b) => priorityOf(b) - priorityOf(a));
  if (!offer)
    throw refuse(
      names.length > 0
        ? `Catalog ${asked.source} has no package ${asked.package}. These have it: ${names.join(', ')}.`
        : `No catalog that namespace ${namespace} sees has a package ${asked.package}. ` +
            `List them with "kubectl get packagemanifests -n ${namespace}".`,
    );
  if (rival && priorityOf(rival) === priorityOf(offer))
    throw refuse(
      `Several catalogs have ${asked.package}: ${names.join(', ')}. Choose one with --source.`,
    );

  const { version } = asked;
  const fits = (entry: { version: string }) => !version || isInVersionRange(entry.version, version);
  const wanted = asked.channel ?? offer.defaultChannel;
  const channel = offer.channels.find(({ name }) => name === wanted);
  const all = offer.channels.map(({ name }) => name);
  if (!channel) throw refuse(`${offer.name} has no channel ${wanted}. It has ${all.join(', ')}.`);
  const entries = channel.entries.filter(fits);
  if (entries.length > 0) return { offer, channel, entries };

  const others = offer.channels.filter((each) => each.entries.some(fits)).map(({ name }) => name);
  const versions = channel.entries.map((each) => each.version).slice(0, SHOWN_VERSIONS);
  throw refuse(
    `Channel ${wanted} of ${offer.name} has no version ${version}. ` +
      (others.length > 0
        ? `Write ${offer.name}/${others[0]}@${version}.`
        : `Its versions include ${versions.join(', ')}.`),
  );
}
