import { byName, getOrCreate, type Property } from '@olm-ts/api';
import type { CatalogPackage } from '../catalog.ts';
import { deprecationsOf } from '../store/create-catalog.ts';
import type { ChannelEntry, Deprecation } from './documents.ts';
import type { Place } from './parse-piece.ts';

interface ChannelDraft extends Place {
  readonly name: string;
  readonly entries: readonly ChannelEntry[];
}

export interface BundleDraft extends Place {
  readonly name: string;
  readonly image: string;
  readonly version: string;
  readonly properties: readonly Property[];
}

/** All that the files say about one package, before it is checked. */
export interface PackageDraft {
  readonly name: string;
  readonly declarations: (Place & { readonly defaultChannel: string })[];
  readonly channels: ChannelDraft[];
  readonly bundles: BundleDraft[];
  readonly deprecations: (Place & { readonly entries: readonly Deprecation[] })[];
}

export function emptyDraft(name: string): PackageDraft {
  return { name, declarations: [], channels: [], bundles: [], deprecations: [] };
}

/** Joins what several files say about a package. Their bundles come to share equal properties. */
export function mergeDrafts(name: string, drafts: readonly PackageDraft[]): PackageDraft {
  if (drafts.length === 1 && drafts[0]) return drafts[0];
  const byJson = new Map<string, Property>();
  const known = new Map<Property, Property>();
  const shared = (property: Property) =>
    getOrCreate(known, property, () =>
      getOrCreate(byJson, JSON.stringify(property), () => property),
    );
  return {
    name,
    declarations: drafts.flatMap((draft) => draft.declarations),
    channels: drafts.flatMap((draft) => draft.channels),
    bundles: drafts
      .flatMap((draft) => draft.bundles)
      .map((bundle) => ({ ...bundle, properties: bundle.properties.map(shared) })),
    deprecations: drafts.flatMap((draft) => draft.deprecations),
  };
}

/** The draft of one file, as JSON that holds each property once. */
export interface PackedDraft extends Omit<PackageDraft, 'name' | 'bundles'> {
  readonly properties: readonly Property[];
  readonly bundles: readonly [
    Place['line'],
    name: string,
    image: string,
    version: string,
    number[],
  ][];
}

export function packDraft({ name: _, bundles, ...rest }: PackageDraft): PackedDraft {
  const numbers = new Map<Property, number>();
  const numberOf = (property: Property) => getOrCreate(numbers, property, () => numbers.size);
  return {
    ...rest,
    bundles: bundles.map((it) => [
      it.line,
      it.name,
      it.image,
      it.version,
      it.properties.map(numberOf),
    ]),
    properties: [...numbers.keys()],
  };
}

export function unpackDraft(packed: PackedDraft, name: string, file: string): PackageDraft {
  const { declarations, channels, deprecations, properties: all } = packed;
  const bundles = packed.bundles.map((row) => {
    const properties = row[4].map((number) => all[number] as Property);
    return { file, line: row[0], name: row[1], image: row[2], version: row[3], properties };
  });
  return { name, declarations, channels, bundles, deprecations };
}

/** The entries that no entry replaces or skips. A sound channel has exactly one. */
export function headsOf(entries: readonly ChannelEntry[]): string[] {
  const superseded = new Set<string | undefined>();
  for (const { replaces, skips } of entries) {
    superseded.add(replaces);
    skips?.forEach((skip) => superseded.add(skip));
  }
  return entries.map(({ name }) => name).filter((name) => !superseded.has(name));
}

export function referenceKey({ schema, name = '' }: Deprecation['reference']): string {
  return `${schema}/${name}`;
}

/** Joins the channels of a sound draft with its bundles. */
export function assemblePackage(draft: PackageDraft): CatalogPackage {
  const defaultChannel = draft.declarations[0]?.defaultChannel ?? '';
  const bundles = new Map(draft.bundles.map((bundle) => [bundle.name, bundle]));
  const notices = new Map(
    draft.deprecations[0]?.entries.map((each) => [referenceKey(each.reference), each.message]),
  );
  const noticeOf = (schema: string, name?: string) => notices.get(referenceKey({ schema, name }));
  const deprecation = noticeOf('olm.package');

  const channels = draft.channels.toSorted(byName).map((channel) => {
    const notice = noticeOf('olm.channel', channel.name);
    const entries = channel.entries.map(({ name: listed, replaces, skips, skipRange }) => {
      // Drafts from the cache have a copy of a name for each mention. The bundle's own is kept.
      const { name, version, properties, image } = bundles.get(listed) as BundleDraft;
      return {
        name,
        package: draft.name,
        channel: channel.name,
        defaultChannel,
        version,
        replaces: replaces && (bundles.get(replaces)?.name ?? replaces),
        skips,
        skipRange,
        properties,
        image: image || undefined,
        deprecations:
          notices.size === 0
            ? undefined
            : deprecationsOf({
                package: deprecation,
                channel: notice,
                bundle: noticeOf('olm.bundle', name),
              }),
      };
    });
    return { name: channel.name, head: headsOf(entries)[0] ?? '', entries, deprecation: notice };
  });
  return { name: draft.name, defaultChannel, channels, deprecation };
}
