import { byName, type Property } from '@olm-ts/api';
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

/** The entries that no entry replaces or skips. A sound channel has exactly one. */
export function headsOf(entries: readonly ChannelEntry[]): string[] {
  const superseded = new Set(entries.flatMap(({ replaces, skips = [] }) => [replaces, ...skips]));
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
    const entries = channel.entries.map(({ name, replaces, skips, skipRange }) => {
      const { version, properties, image } = bundles.get(name) as BundleDraft;
      const bundle = noticeOf('olm.bundle', name);
      return {
        name,
        package: draft.name,
        channel: channel.name,
        defaultChannel,
        version,
        replaces,
        skips,
        skipRange,
        properties,
        image: image || undefined,
        deprecations: deprecationsOf({ package: deprecation, channel: notice, bundle }),
      };
    });
    return { name: channel.name, head: headsOf(entries)[0] ?? '', entries, deprecation: notice };
  });
  return { name: draft.name, defaultChannel, channels, deprecation };
}
