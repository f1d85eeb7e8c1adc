import type { CatalogEntry } from '@olm-ts/api';
import type {
  BundleDocument,
  CatalogDocument,
  ChannelDocument,
  DeprecationsDocument,
  PackageDocument,
} from '@olm-ts/catalog';

interface Schemas {
  'olm.package': PackageDocument;
  'olm.channel': ChannelDocument;
  'olm.bundle': BundleDocument;
  'olm.deprecations': DeprecationsDocument;
}

export function hasSchema<Name extends keyof Schemas>(
  document: CatalogDocument,
  schema: Name,
): document is Schemas[Name] {
  return document.schema === schema;
}

/** What an object of a package becomes when only `chosen` of its entries stay, if anything. */
export function filterDocument(
  document: CatalogDocument,
  chosen: readonly CatalogEntry[],
): CatalogDocument | undefined {
  const isKept = (schema: string, name: string | undefined) =>
    schema === 'olm.package' ||
    chosen.some((entry) => name === (schema === 'olm.channel' ? entry.channel : entry.name));

  if (hasSchema(document, 'olm.package')) {
    return { ...document, defaultChannel: chosen[0]?.defaultChannel ?? document.defaultChannel };
  }
  if (hasSchema(document, 'olm.bundle')) {
    return isKept(document.schema, document.name) ? document : undefined;
  }
  if (hasSchema(document, 'olm.channel')) {
    const entries = chosen
      .filter(({ channel }) => channel === document.name)
      .map(({ name, replaces, skips, skipRange }) => ({ name, replaces, skips, skipRange }));
    return entries.length > 0 ? { ...document, entries } : undefined;
  }
  if (hasSchema(document, 'olm.deprecations')) {
    const entries = document.entries.filter(({ reference }) =>
      isKept(reference.schema, reference.name),
    );
    return entries.length > 0 ? { ...document, entries } : undefined;
  }
  return document;
}
