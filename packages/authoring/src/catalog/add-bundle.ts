import { chmod, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ANNOTATIONS, groupBy, isDnsLabel } from '@olm-ts/api';
import { readBundle, type Bundle } from '@olm-ts/bundle';
import type { BundleDocument, CatalogDocument, ChannelEntry, RenderOptions } from '@olm-ts/catalog';
import {
  bundleDocument,
  filedDocuments,
  packageOf,
  tidyBundle,
  type FiledDocument,
} from '@olm-ts/catalog/fbc';
import { AuthoringError, invalidInput, invalidOption } from '../errors.ts';
import { absentIfMissing, isSameData, readTextIfPresent, writeText } from '../files.ts';
import { addEntry } from './add-entry.ts';
import { assertValid, ofSchema, versionOf } from './documents.ts';
import { editFile, identityOf, type Edit } from './edit-file.ts';

export interface AddOptions extends RenderOptions {
  /** The default is the channels that the bundle names. */
  readonly channels?: readonly string[] | undefined;
  /** Each of these three defaults to the CSV's. With no `replaces` at all, the version decides. */
  readonly replaces?: string | undefined;
  readonly skips?: readonly string[] | undefined;
  readonly skipRange?: string | undefined;
  /** Replace a bundle of the same name that has other content. */
  readonly overwrite?: boolean | undefined;
}

export interface Added {
  readonly package: string;
  readonly bundle: string;
  readonly channels: readonly { readonly name: string; readonly entry: ChannelEntry }[];
  /** The files that changed. There are none if the catalog had it all. */
  readonly written: readonly string[];
}

/**
 * Adds a bundle to the catalog in a directory, with its edge in each channel. The directory, the
 * package and the channels are made if need be. Nothing is written unless the package is then valid.
 */
export async function addBundle(
  directory: string,
  source: string,
  options: AddOptions = {},
): Promise<Added> {
  const bundle = await readBundle(source, options);
  const channels = [...new Set(options.channels ?? bundle.channels)];
  if (channels.length === 0)
    throw invalidOption(`${source} names no channel. Give one with --channel.`);
  if (!isDnsLabel(bundle.package))
    throw invalidInput(`The package of ${source} is not a DNS label. Rename it.`);
  const rendered = tidyBundle(bundleDocument(source, bundle, options), options);

  const { own, objectsByFile } = await readPackage(directory, bundle.package, options.signal);
  const present = own.map(({ document }) => document);
  const edits = planEdits(present, bundle, rendered, { ...options, channels });
  const replaced = new Set(edits.map(({ before }) => before));
  const result = [
    ...present.filter((each) => !replaced.has(each)),
    ...edits.map(({ after }) => after),
  ];
  await assertValid(result, `With ${rendered.name}, the catalog would not be valid`);

  const files = new Map(own.map(({ document, file }) => [identityOf(document), file]));
  const fileOf = ({ after }: Edit) =>
    files.get(identityOf(after)) ??
    (own.findLast(({ document }) => document.schema === after.schema) ?? own[0])?.file ??
    firstFileOf(bundle.package);
  return {
    package: bundle.package,
    bundle: rendered.name,
    channels: ofSchema(result, 'olm.channel')
      .filter(({ name }) => channels.includes(name))
      .flatMap(({ name, entries }) =>
        entries.filter((entry) => entry.name === rendered.name).map((entry) => ({ name, entry })),
      ),
    written: await writeEdits(directory, objectsByFile, groupBy(edits, fileOf)),
  };
}

const firstFileOf = (packageName: string) => `${packageName}/catalog.yaml`;

/** A package's objects, and the JSON of all that is in the files that may be edited. The rest is not kept. */
async function readPackage(directory: string, packageName: string, signal?: AbortSignal) {
  const own: FiledDocument[] = [];
  const objectsByFile = new Map<string, Buffer[]>();
  if (!(await stat(directory).catch(absentIfMissing))) return { own, objectsByFile };
  let current: { file: string; objects: Buffer[] } | undefined;
  for await (const each of filedDocuments(directory, signal)) {
    if (current?.file !== each.file) current = { file: each.file, objects: [] };
    current.objects.push(each.json);
    const isOwn = packageOf(each.document) === packageName;
    if (isOwn) own.push(each);
    if (isOwn || each.file === firstFileOf(packageName))
      objectsByFile.set(each.file, current.objects);
  }
  return { own, objectsByFile };
}

function planEdits(
  present: readonly CatalogDocument[],
  { csv, defaultChannel }: Bundle,
  rendered: BundleDocument,
  options: AddOptions & { channels: readonly string[] },
): Edit[] {
  const { name, package: packageName } = rendered;
  const [declared] = ofSchema(present, 'olm.package');
  const bundles = ofSchema(present, 'olm.bundle');
  const namesake = bundles.find((each) => each.name === name);
  const edits: Edit[] = [];

  if (!declared?.defaultChannel) {
    const chosen =
      options.channels.find((each) => each === defaultChannel) ?? options.channels[0] ?? '';
    const after = { schema: 'olm.package', name: packageName, ...declared, defaultChannel: chosen };
    edits.push({ before: declared, after });
  }

  const {
    replaces = csv.spec.replaces,
    skips = csv.spec.skips,
    skipRange = csv.metadata.annotations?.[ANNOTATIONS.skipRange],
  } = options;
  const entry = {
    name,
    ...(replaces && { replaces }),
    ...(skips?.length && { skips }),
    ...(skipRange && { skipRange }),
  };
  const ranks = new Map([...bundles, rendered].map((each) => [each.name, versionOf(each)]));
  for (const channel of options.channels) {
    const before = ofSchema(present, 'olm.channel').find((each) => each.name === channel);
    const listed = before?.entries.find((each) => each.name === name);
    const asked = Object.entries({
      replaces: options.replaces,
      skips: options.skips,
      skipRange: options.skipRange,
    }).filter(([, value]) => value);
    const entries = listed
      ? before?.entries.map((each) =>
          each === listed ? { ...each, ...Object.fromEntries(asked) } : each,
        )
      : addEntry(before?.entries ?? [], entry, ranks);
    const after = {
      schema: 'olm.channel',
      name: channel,
      package: packageName,
      ...before,
      entries,
    };
    if (!isSameData(before, after)) edits.push({ before, after });
  }

  if (isSameData(namesake && tidyBundle(namesake, {}), rendered)) return edits;
  if (namesake && !options.overwrite) {
    throw new AuthoringError(
      'ALREADY_EXISTS',
      `The catalog has another ${name}${namesake.image && `, from ${namesake.image}`}. Clusters that ` +
        'run it would not get this one: give it a new version, or replace it with --overwrite.',
    );
  }
  return [...edits, { before: namesake, after: rendered }];
}

/** Writes drafts first, so that a full disk cannot leave half a file. A file keeps its links and its mode. */
async function writeEdits(
  directory: string,
  objectsByFile: Map<string, Buffer[]>,
  editsByFile: Map<string, Edit[]>,
) {
  const drafts = new Map<string, string>();
  try {
    for (const [file, edits] of editsByFile) {
      const path = join(directory, file);
      const text = (await readTextIfPresent(path)) ?? '';
      const objects = (objectsByFile.get(file) ?? []).map(String);
      const target = (await realpath(path).catch(absentIfMissing)) ?? path;
      // Names that start with two dots are no part of a catalog.
      const draft = join(dirname(target), `..draft-${process.pid}-${drafts.size}`);
      drafts.set(draft, target);
      await writeText(draft, editFile({ path, text, objects }, edits));
      if (text) await chmod(draft, (await stat(target)).mode);
    }
    for (const [draft, target] of drafts) await rename(draft, target);
  } finally {
    for (const draft of drafts.keys()) await rm(draft, { force: true });
  }
  return [...editsByFile.keys()].map((file) => join(directory, file));
}
