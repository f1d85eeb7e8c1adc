import { recordOf, textOf } from '@olm-ts/api';
import type { BundleDocument, CatalogDocument, ChannelEntry } from '@olm-ts/catalog';
import { fieldOf, isKnown } from '@olm-ts/catalog/fbc';
import { compareRanks } from '../catalog/add-entry.ts';
import { assertValid, ofSchema, versionOf } from '../catalog/documents.ts';
import { invalidInput } from '../errors.ts';
import { entriesOf, listOf, type Template } from './template.ts';

/** `olm.template.substitutes`: a whole catalog, and rebuilt bundles that take the places of others. */
export function substitutesTemplate(document: Record<string, unknown>): Template {
  const entries = entriesOf(fieldOf(document, 'entries'));
  const used = new Set<string>();
  const substitutions = listOf(fieldOf(document, 'substitutions'), 'substitutions').map(
    (each, index) => {
      const [image = '', base = ''] = ['name', 'base'].map((key) =>
        textOf(fieldOf(recordOf(each), key)),
      );
      for (const value of [image, base]) {
        if (!value)
          throw invalidInput(
            `The template's substitutions[${index}] needs a name, which is an image, and a base.`,
          );
        if (used.has(value))
          throw invalidInput(`The template's substitutions use ${value} twice. Use it once.`);
        used.add(value);
      }
      return { image, base };
    },
  );

  return {
    images: substitutions.map(({ image }) => image),
    async render(bundleOf) {
      await assertValid(entries, "The template's entries are not a valid catalog");
      const result = substitutions.reduce(
        (catalog, { image, base }) => substitute(catalog, bundleOf(image), base),
        entries,
      );
      await assertValid(result, 'With its substitutions, the catalog would not be valid');
      return result;
    },
  };
}

function substitute(
  catalog: CatalogDocument[],
  bundle: BundleDocument,
  baseName: string,
): CatalogDocument[] {
  const base = ofSchema(catalog, 'olm.bundle').find(
    (each) => each.name === baseName && each.package === bundle.package,
  );
  if (!base)
    throw invalidInput(
      `Package ${bundle.package} has no bundle ${baseName} to substitute. Correct the base.`,
    );
  if (compareRanks(versionOf(bundle), versionOf(base)) <= 0) {
    throw invalidInput(
      `${bundle.name} cannot take the place of ${baseName}. Give it a higher version or release.`,
    );
  }
  const relinked = catalog.map((each) =>
    isKnown(each) && each.schema === 'olm.channel' && each.package === bundle.package
      ? { ...each, entries: relink(each.entries, bundle.name, baseName) }
      : each,
  );
  return [...relinked, bundle];
}

/** The substitute takes over the base's edges, also those from other channels, and skips it. */
function relink(entries: readonly ChannelEntry[], name: string, base: string): ChannelEntry[] {
  const others = entries.map((entry) => {
    if (entry.name === base) return { name: base };
    const skips = (entry.skips ?? []).filter((each) => each !== base);
    if (entry.replaces === base) return { ...entry, replaces: name, skips: [...skips, base] };
    return entry.skips?.includes(base) ? { ...entry, skips: [...skips, name] } : entry;
  });
  const old = entries.find((entry) => entry.name === base);
  return old ? [...others, { ...old, name, skips: [...(old.skips ?? []), base] }] : others;
}
