import { isDnsLabel } from '@olm-ts/api';
import type { CatalogProblem } from '../catalog.ts';
import { listNames, quote } from '../wording.ts';
import { checkChannel, type Rules } from './channel-rules.ts';
import { referenceKey, type PackageDraft } from './package-draft.ts';
import type { Place } from './parse-piece.ts';
import { valuesOf } from './properties.ts';

type Finding = readonly [place: Place | undefined, message: string];

/** What is wrong with the way that a package's objects fit together. */
export function* checkPackage(
  draft: PackageDraft,
  rules: Rules,
): Generator<CatalogProblem, void, void> {
  for (const check of [checkDeclaration, checkChannels, checkBundles, checkDeprecations]) {
    for (const [place, message] of check(draft, rules)) {
      yield { file: place?.file, line: place?.line, package: draft.name || undefined, message };
    }
  }
}

function where({ file, line }: Place): string {
  return `${file}:${line}`;
}

function* checkDeclaration(
  draft: PackageDraft,
  { strict, ignoresHeads }: Rules,
): Generator<Finding, void, void> {
  const [declaration, ...repeats] = draft.declarations;
  const place = declaration ?? draft.channels[0] ?? draft.bundles[0] ?? draft.deprecations[0];
  if (!draft.name) return yield [place, 'the object does not name its package.'];
  if (!declaration) return yield [place, 'no olm.package object declares it. Add one.'];
  for (const repeat of repeats) {
    yield [repeat, `it is already declared at ${where(declaration)}. Remove one.`];
  }
  if (strict && !isDnsLabel(draft.name)) {
    yield [place, 'the name is not a DNS label. Use up to 63 of a-z, 0-9 and inner hyphens.'];
  }
  const channels = draft.channels.map(({ name }) => name);
  const { defaultChannel } = declaration;
  if (channels.length === 0) yield [place, 'it has no olm.channel. Add one.'];
  else if (!ignoresHeads && (!defaultChannel || !channels.includes(defaultChannel))) {
    const cause = defaultChannel ? `${quote(defaultChannel)} does not exist` : 'is not set';
    yield [place, `defaultChannel ${cause}. Set it to one of: ${listNames(channels)}.`];
  }
}

function* checkChannels(
  { channels, bundles }: PackageDraft,
  rules: Rules,
): Generator<Finding, void, void> {
  const bundleNames = new Set(bundles.map(({ name }) => name));
  const seen = new Map<string, Place>();
  for (const channel of channels) {
    const subject = `channel ${quote(channel.name)}`;
    const first = seen.get(channel.name);
    if (!channel.name) yield [channel, 'a channel has no name.'];
    if (first) yield [channel, `${subject} is already defined at ${where(first)}. Remove one.`];
    else seen.set(channel.name, channel);
    for (const message of checkChannel(channel.entries, bundleNames, rules)) {
      yield [channel, `${subject} ${message}`];
    }
  }
}

function* checkBundles(
  { channels, bundles }: PackageDraft,
  { strict }: Rules,
): Generator<Finding, void, void> {
  const listed = new Set(channels.flatMap(({ entries }) => entries.map(({ name }) => name)));
  const seen = new Map<string, Place>();
  const nameByVersion = new Map<string, string>();
  for (const bundle of bundles) {
    const subject = () => `bundle ${quote(bundle.name)}`;
    const first = seen.get(bundle.name);
    if (first) {
      yield [bundle, `${subject()} is already defined at ${where(first)}. Remove one.`];
      continue;
    }
    seen.set(bundle.name, bundle);
    if (!listed.has(bundle.name)) {
      yield [bundle, `${subject()} is in no channel. Add it to one, or remove it.`];
    }
    if (!strict) continue;
    const version = `${bundle.version} ${valuesOf(bundle.properties, 'olm.package')[0]?.release}`;
    const twin = nameByVersion.get(version);
    if (twin) yield [bundle, `${subject()} has the same version as ${quote(twin)}. Change one.`];
    else nameByVersion.set(version, bundle.name);
  }
}

function* checkDeprecations(
  draft: PackageDraft,
  { strict }: Rules,
): Generator<Finding, void, void> {
  const [first, ...repeats] = draft.deprecations;
  if (!first || !strict) return;
  for (const repeat of repeats) {
    yield [repeat, `it already has olm.deprecations at ${where(first)}. Merge the two.`];
  }
  const targets = new Set([
    referenceKey({ schema: 'olm.package' }),
    ...draft.channels.map(({ name }) => referenceKey({ schema: 'olm.channel', name })),
    ...draft.bundles.map(({ name }) => referenceKey({ schema: 'olm.bundle', name })),
  ]);
  const seen = new Set<string>();
  for (const { reference, message } of first.entries) {
    const key = referenceKey(reference);
    const subject = `the deprecation of ${quote(`${reference.schema} ${reference.name ?? ''}`.trim())}`;
    if (!targets.has(key)) {
      const remedy =
        'Refer to olm.package with no name, or to an olm.channel or olm.bundle by name.';
      yield [first, `${subject} matches nothing. ${remedy}`];
    }
    if (seen.has(key)) yield [first, `${subject} is given twice. Remove one.`];
    if (!message) yield [first, `${subject} has no message. Add one.`];
    seen.add(key);
  }
}
