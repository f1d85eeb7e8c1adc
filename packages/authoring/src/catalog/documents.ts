import { parseVersion, recordOf, textOf, type Version } from '@olm-ts/api';
import {
  catalogFromBytes,
  describeProblem,
  type BundleDocument,
  type CatalogDocument,
} from '@olm-ts/catalog';
import { invalidInput } from '../errors.ts';

/** The objects of one of OLM's own schemas. */
export function ofSchema<Schema extends 'olm.package' | 'olm.channel' | 'olm.bundle'>(
  documents: readonly CatalogDocument[],
  schema: Schema,
) {
  return documents.filter((each) => each.schema === schema) as Extract<
    CatalogDocument,
    { schema: Schema }
  >[];
}

/** A bundle's version, and its release: what tells apart the builds of one version. */
export function versionOf({ name, properties }: BundleDocument): Version & { release: string } {
  const value = recordOf(properties.find(({ type }) => type === 'olm.package')?.value);
  const version = parseVersion(textOf(value.version));
  if (version) return { ...version, release: textOf(value.release) };
  throw invalidInput(`Bundle ${name} has no semantic version. Correct its olm.package property.`);
}

/** Throws, starting with `refusal`, unless the objects make a valid catalog. */
export async function assertValid(
  documents: readonly CatalogDocument[],
  refusal: string,
): Promise<void> {
  const catalog = await catalogFromBytes(
    Buffer.from(documents.map((each) => JSON.stringify(each)).join('\n')),
    { strict: true },
  );
  await catalog.close();
  const problems = catalog.problems.map(({ package: name, message }) =>
    describeProblem({ package: name, message }),
  );
  if (problems.length > 0) throw invalidInput(`${refusal}: ${problems.slice(0, 3).join(' ')}`);
}
