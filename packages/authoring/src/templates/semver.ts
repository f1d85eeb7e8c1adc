import {
  compareVersions,
  formatVersion,
  groupBy,
  recordOf,
  textOf,
  type Version,
} from '@olm-ts/api';
import type {
  BundleDocument,
  CatalogDocument,
  ChannelDocument,
  ChannelEntry,
  PackageDocument,
} from '@olm-ts/catalog';
import { versionOf } from '../catalog/documents.ts';
import { invalidInput } from '../errors.ts';
import { fieldsOf, listOf, type Template } from './template.ts';

/** From the least stable to the most. */
const TIERS = ['candidate', 'fast', 'stable'] as const;
type Grain = 'major' | 'minor';

interface Versioned {
  readonly name: string;
  readonly version: Version;
}

const streamOf = ({ major, minor }: Version, grain: Grain) =>
  grain === 'major' ? `v${major}` : `v${major}.${minor}`;

/** `olm.semver`: channels and edges follow from the bundles' versions. */
export function semverTemplate(document: unknown): Template {
  const fields = fieldsOf(document, 'The template', [
    'schema',
    'generateMajorChannels',
    'generateMinorChannels',
    'defaultChannelTypePreference',
    ...TIERS,
  ]);
  const grains = grainsOf(fields);
  const tiers = TIERS.map((tier) => ({
    tier,
    images: listOf(fieldsOf(fields[tier] ?? {}, tier, ['bundles']).bundles, `${tier}.bundles`).map(
      (entry) => textOf(fieldsOf(entry, `A bundle of ${tier}`, ['image']).image),
    ),
  }));
  const images = tiers.flatMap((each) => each.images);

  function render(bundleOf: (image: string) => BundleDocument): CatalogDocument[] {
    const bundles = [...new Set(images)].map(bundleOf);
    const [packageName, other] = new Set(bundles.map((bundle) => bundle.package));
    if (!packageName)
      throw invalidInput('The template has no bundles. List some under candidate, fast or stable.');
    if (other)
      throw invalidInput(
        `The template has bundles of ${packageName} and ${other}. Give each package its own.`,
      );
    ascending(bundles);

    const channels: ChannelDocument[] = [];
    let preferred: { name: string; head: string | undefined } | undefined;
    for (const { tier, images: listed } of tiers) {
      const entries = link(ascending(listed.map(bundleOf)));
      let highest: Version | undefined;
      for (const grain of grains) {
        for (const [stream, members] of groupBy(entries, ({ version }) =>
          streamOf(version, grain),
        )) {
          const name = `${tier}-${stream}`;
          channels.push({
            schema: 'olm.channel',
            name,
            package: packageName,
            entries: members.map(({ entry }) => entry),
          });
          const first = members[0]?.version;
          if (highest && first && compareVersions(first, highest) <= 0) continue;
          [highest, preferred] = [first, { name, head: members.at(-1)?.entry.name }];
        }
      }
    }
    const head = bundles.find(({ name }) => name === preferred?.head);
    const declared = {
      schema: 'olm.package',
      name: packageName,
      defaultChannel: preferred?.name ?? '',
    } as const;
    return [{ ...declared, ...(head && presentationOf(head)) }, ...channels, ...bundles];
  }
  return { images, render };
}

/** The kinds of channel to make. The first wins a tie for the default channel. */
function grainsOf(fields: Record<string, unknown>): Grain[] {
  const [major, minor] = ['generateMajorChannels', 'generateMinorChannels'].map((key) => {
    const value = fields[key] ?? false;
    if (typeof value !== 'boolean') throw invalidInput(`Set ${key} to true or false.`);
    return value;
  });
  const grains: Grain[] = major ? (minor ? ['minor', 'major'] : ['major']) : ['minor'];
  const preference = fields.defaultChannelTypePreference || grains[0];
  if (preference === grains[0]) return grains;
  if (preference === grains[1]) return grains.reverse();
  throw invalidInput(
    `Set defaultChannelTypePreference to a type of channel that is generated: ${grains.join(' or ')}.`,
  );
}

function ascending(bundles: readonly BundleDocument[]): Versioned[] {
  const sorted = bundles
    .map((bundle) => ({ name: bundle.name, version: versionOf(bundle) }))
    .sort((a, b) => compareVersions(a.version, b.version));
  for (const [index, { name, version }] of sorted.entries()) {
    const previous = sorted[index - 1];
    if (!previous || compareVersions(previous.version, version) < 0) continue;
    throw invalidInput(
      `${previous.name} (${formatVersion(previous.version)}) and ${name} (${formatVersion(version)}) ` +
        'cannot be ordered, as build metadata does not count. List only one, once.',
    );
  }
  return sorted;
}

/** The newest patch of each minor replaces that of the minor before, and skips all else below it in its major. */
function link(bundles: readonly Versioned[]): { version: Version; entry: ChannelEntry }[] {
  return [...groupBy(bundles, ({ version }) => version.major).values()].flatMap((major) => {
    let replaces: string | undefined;
    return major.map(({ name, version }, index) => {
      if (major[index + 1]?.version.minor === version.minor) return { version, entry: { name } };
      const skips = major
        .slice(0, index)
        .map((each) => each.name)
        .filter((each) => each !== replaces)
        .sort();
      const entry = { name, ...(replaces && { replaces }), ...(skips.length > 0 && { skips }) };
      replaces = name;
      return { version, entry };
    });
  });
}

function presentationOf({
  properties,
}: BundleDocument): Pick<PackageDocument, 'icon' | 'description'> {
  const csv = properties
    .filter(({ type }) => type === 'olm.bundle.object')
    .map(({ value }) =>
      recordOf(JSON.parse(Buffer.from(textOf(recordOf(value).data), 'base64').toString())),
    )
    .find(({ kind }) => kind === 'ClusterServiceVersion');
  const { icon: icons, description } = recordOf(csv?.spec) as {
    icon?: PackageDocument['icon'][];
    description?: string;
  };
  const icon = icons?.[0];
  return { ...(icon?.base64data && { icon }), ...(description && { description }) };
}
