import { ANNOTATIONS, kinds, type ClusterServiceVersion, type Manifest } from '@olm-ts/api';
import { BundleError, bundleFromManifests, type Bundle } from '@olm-ts/bundle';
import { renderProperties } from '@olm-ts/bundle/properties';
import { refuse } from '../errors.ts';
import { listOf, objectOf, text } from '../fbc/decoders.ts';
import type { ChannelDocument, ChannelEntry, KnownDocument } from '../fbc/documents.ts';
import { valuesOf } from '../fbc/properties.ts';
import { renderBundle } from '../render/render-bundle.ts';
import { listNames, quote } from '../wording.ts';

export const decodePackageManifest = objectOf({
  packageName: text,
  defaultChannel: text,
  channels: listOf(objectOf({ name: text, currentCSV: text })),
});

type PackageManifest = ReturnType<typeof decodePackageManifest>;

/** The objects that packages draw on, by name. */
export interface Shelf {
  readonly csvs: ReadonlyMap<string, readonly unknown[]>;
  readonly crds: ReadonlyMap<string, readonly unknown[]>;
}

/** A package manifest and the CSVs that it reaches, as the objects of a file-based catalog. */
export function packageDocuments(manifest: PackageManifest, shelf: Shelf): KnownDocument[] {
  const { packageName } = manifest;
  const defaultChannel = defaultChannelOf(manifest);
  const bundles = new Map<string, Bundle>();
  const csvNamed = (name: string) => {
    const bundle = bundles.get(name) ?? bundleOf(packageName, name, shelf);
    bundles.set(name, bundle);
    return bundle.csv;
  };
  const channels = manifest.channels.map(({ name, currentCSV }): ChannelDocument => ({
    schema: 'olm.channel',
    name,
    package: packageName,
    entries: membersOf(currentCSV, csvNamed, shelf).map(entryOf),
  }));
  return [
    { schema: 'olm.package', name: packageName, defaultChannel },
    ...channels,
    ...[...bundles.values()].map(renderBundle),
  ];
}

function defaultChannelOf({ packageName, defaultChannel, channels }: PackageManifest): string {
  const names = channels.map(({ name }) => name);
  if (!packageName) refuse('a package has no packageName. Add one.');
  if (names.length === 0) refuse('it has no channels. Add one.');
  if (names.includes('') || new Set(names).size < names.length) {
    refuse(`its channels are ${listNames(names)}. Give each a name of its own.`);
  }
  const name = names.length === 1 ? names[0] : defaultChannel;
  if (name && names.includes(name)) return name;
  return refuse(`defaultChannel must be one of: ${listNames(names)}.`);
}

/** The head, all that it replaces in turn, and those of their skips that exist. */
function membersOf(head: string, csvNamed: (name: string) => ClusterServiceVersion, shelf: Shelf) {
  const chain = new Set([head]);
  for (let name = csvNamed(head).spec.replaces; name; name = csvNamed(name).spec.replaces) {
    if (chain.has(name)) refuse(`${listNames([...chain])} replace each other. Break the cycle.`);
    chain.add(name);
  }
  const skips = [...chain].flatMap((name) => csvNamed(name).spec.skips ?? []);
  return [...new Set([...chain, ...skips.filter((name) => shelf.csvs.has(name))])].map(csvNamed);
}

function entryOf({ metadata, spec: { replaces, skips } }: ClusterServiceVersion): ChannelEntry {
  const skipRange = metadata.annotations?.[ANNOTATIONS.skipRange];
  return { name: metadata.name, replaces, skips, skipRange };
}

function theOne(kind: string, name: string, found: readonly unknown[] = []): unknown {
  if (found.length === 0) refuse(`${kind} ${quote(name)} is not in the ConfigMap. Add it.`);
  if (found.length > 1) refuse(`${kind} ${quote(name)} is in the ConfigMap twice. Remove one.`);
  return { ...(found[0] as object), kind };
}

const versioned = objectOf({
  spec: objectOf({ version: text, versions: listOf(objectOf({ name: text })) }),
});

function versionsOf(crd: unknown): string[] {
  const { version, versions } = versioned(crd).spec;
  return [version, ...versions.map(({ name }) => name)];
}

function bundleOf(packageName: string, name: string, shelf: Shelf): Bundle {
  const { ClusterServiceVersion: csvType, CustomResourceDefinition: crdType } = kinds;
  let bundle;
  try {
    const document = theOne(csvType.kind, name, shelf.csvs.get(name));
    bundle = bundleFromManifests([document], { package: packageName });
  } catch (error) {
    if (!(error instanceof BundleError)) throw error;
    refuse(`${quote(name)}: ${error.message}`);
  }
  const owned = bundle.csv.spec.customresourcedefinitions?.owned ?? [];
  const manifests = [...new Map(owned.map((crd) => [crd.name, crd.version]))].map(
    ([crdName, version]) => {
      // One CRD may be listed again with other versions, for another CSV.
      const all = shelf.crds.get(crdName) ?? [];
      const fitting = all.filter((crd) => versionsOf(crd).includes(version));
      return theOne(crdType.kind, crdName, fitting.length > 0 ? fitting : all) as Manifest;
    },
  );
  const properties = renderProperties({ ...bundle, manifests });
  const defined = valuesOf(properties, 'olm.gvk');
  for (const { name: crdName, version, kind } of owned) {
    if (defined.some((api) => api.version === version && api.kind === kind)) continue;
    refuse(`${quote(name)} owns ${kind} ${version}, which CRD ${quote(crdName)} lacks. Add it.`);
  }
  return { ...bundle, manifests, properties };
}
