import { isRecord, recordOf, textOf, type Property } from '@olm-ts/api';
import type { Icon } from '../catalog.ts';
import {
  anything,
  fieldOf,
  listOf,
  objectOf,
  optional,
  ShapeError,
  text,
  type Decoder,
} from './decoders.ts';

export interface PackageDocument {
  readonly schema: 'olm.package';
  readonly name: string;
  readonly defaultChannel: string;
  readonly icon?: Icon;
  readonly description?: string;
  readonly properties?: readonly Property[];
}

/** A bundle's place in a channel's upgrade graph. */
export interface ChannelEntry {
  readonly name: string;
  readonly replaces?: string;
  readonly skips?: readonly string[];
  readonly skipRange?: string;
}

export interface ChannelDocument {
  readonly schema: 'olm.channel';
  readonly name: string;
  readonly package: string;
  readonly entries: readonly ChannelEntry[];
  readonly properties?: readonly Property[];
}

export interface RelatedImage {
  readonly name: string;
  readonly image: string;
}

export interface BundleDocument {
  readonly schema: 'olm.bundle';
  readonly name: string;
  readonly package: string;
  /** Empty if the manifests are only inline. */
  readonly image: string;
  readonly properties: readonly Property[];
  readonly relatedImages?: readonly RelatedImage[];
}

export interface Deprecation {
  readonly reference: { readonly schema: string; readonly name?: string };
  readonly message: string;
}

export interface DeprecationsDocument {
  readonly schema: 'olm.deprecations';
  readonly package: string;
  readonly entries: readonly Deprecation[];
}

export type KnownDocument =
  PackageDocument | ChannelDocument | BundleDocument | DeprecationsDocument;

/** An object of a schema that OLM does not define. It is kept as it is. */
export interface CustomDocument {
  readonly schema: string;
  readonly [field: string]: unknown;
}

/** One object of a file-based catalog. */
export type CatalogDocument = KnownDocument | CustomDocument;

const anyProperty = objectOf<Property>({ type: text, value: anything });
const anyImage = objectOf<RelatedImage>({ name: text, image: text });

// These two are most of a catalog's values, so their usual spelling is taken at a glance.
const properties = listOf((given): Property => {
  const { type, value } = recordOf(given);
  return typeof type === 'string' && value !== undefined ? { type, value } : anyProperty(given);
});
const relatedImages = listOf((given): RelatedImage => {
  const { name, image } = recordOf(given);
  return typeof name === 'string' && typeof image === 'string' ? { name, image } : anyImage(given);
});

export const decodePackage = objectOf<PackageDocument>({
  schema: () => 'olm.package',
  name: text,
  defaultChannel: text,
  icon: optional(objectOf<Icon>({ base64data: text, mediatype: text })),
  description: optional(text),
  properties: optional(properties),
});

const decodeChannel = objectOf<ChannelDocument>({
  schema: () => 'olm.channel',
  name: text,
  package: text,
  entries: listOf(
    objectOf<ChannelEntry>({
      name: text,
      replaces: optional(text),
      skips: optional(listOf(text)),
      skipRange: optional(text),
    }),
  ),
  properties: optional(properties),
});

export const decodeBundle = objectOf<BundleDocument>({
  schema: () => 'olm.bundle',
  name: text,
  package: text,
  image: text,
  properties,
  relatedImages: optional(relatedImages),
});

const decodeDeprecations = objectOf<DeprecationsDocument>({
  schema: () => 'olm.deprecations',
  package: text,
  entries: listOf(
    objectOf<Deprecation>({
      reference: objectOf<Deprecation['reference']>({ schema: text, name: optional(text) }),
      message: text,
    }),
  ),
});

const DECODERS = new Map<string, Decoder<KnownDocument>>([
  ['olm.package', decodePackage],
  ['olm.channel', decodeChannel],
  ['olm.bundle', decodeBundle],
  ['olm.deprecations', decodeDeprecations],
]);

const decodeHeader = objectOf({ schema: text, package: text, name: text });

/** @throws ShapeError */
export function decodeDocument(value: unknown): CatalogDocument {
  const { schema } = decodeHeader(value);
  if (!schema) throw new ShapeError('has no "schema" field');
  const keys = new Map<string, string>();
  for (const key of Object.keys(value as object)) {
    const twin = keys.get(key.toLowerCase());
    if (twin) throw new ShapeError(`has both "${twin}" and "${key}": remove one`);
    keys.set(key.toLowerCase(), key);
  }
  return DECODERS.get(schema)?.(value) ?? (value as CustomDocument);
}

export function isKnown(document: CatalogDocument): document is KnownDocument {
  return DECODERS.has(document.schema);
}

/** The package that an object belongs to, or `''`. The object may be malformed. */
export function packageOf(object: unknown): string {
  if (!isRecord(object)) return '';
  return textOf(fieldOf(object, fieldOf(object, 'schema') === 'olm.package' ? 'name' : 'package'));
}
