import { parseJson, recordOf } from '@olm-ts/api';
import type { Catalog, CatalogPackage } from '@olm-ts/catalog';

type Filter = Partial<Record<'schema' | 'package' | 'name', string>>;

function rebuild({ name: packageName, defaultChannel, channels, deprecation }: CatalogPackage) {
  const bundles = [
    ...new Map(channels.flatMap(({ entries }) => entries.map((it) => [it.name, it]))).values(),
  ];
  const notice = (schema: string, name: string | undefined, message: string | undefined) =>
    message ? [{ reference: { schema, name }, message }] : [];
  const notices = [
    ...notice('olm.package', undefined, deprecation),
    ...channels.flatMap(({ name, deprecation }) => notice('olm.channel', name, deprecation)),
    ...bundles.flatMap(({ name, deprecations }) =>
      notice('olm.bundle', name, deprecations?.bundle),
    ),
  ];
  const of = (schema: string) => ({ schema, package: packageName });
  const documents: (Filter & Record<string, unknown>)[] = [
    { schema: 'olm.package', name: packageName, defaultChannel },
    ...channels.map(({ name, entries }) => ({
      ...of('olm.channel'),
      name,
      entries: entries.map(({ name, replaces, skips, skipRange }) => {
        return { name, replaces, skips, skipRange };
      }),
    })),
    ...bundles.map(({ name, image, properties }) => {
      return { ...of('olm.bundle'), name, image, properties };
    }),
    ...(notices.length > 0 ? [{ ...of('olm.deprecations'), entries: notices }] : []),
  ];
  return documents;
}

function* rebuilt({ packages }: Catalog, filter: Filter): Generator<Buffer> {
  const { package: packageName, ...fields } = filter;
  const wanted = Object.entries(fields);
  for (const each of packages.values()) {
    if (packageName && each.name !== packageName) continue;
    for (const document of rebuild(each)) {
      if (wanted.every(([field, value]) => document[field] === value))
        yield Buffer.from(JSON.stringify(document));
    }
  }
}

/** A catalog's objects as JSON. A pod gives no files, so its objects are rebuilt from what it listed. */
export async function* documentsOf(catalog: Catalog, filter: Filter): AsyncGenerator<Buffer> {
  for await (const document of catalog.documents?.(filter) ?? rebuilt(catalog, filter)) {
    // OLM v1 matches the field `package`, which an `olm.package` lacks.
    if (!filter.package || recordOf(parseJson(document.toString())).package) yield document;
  }
}
