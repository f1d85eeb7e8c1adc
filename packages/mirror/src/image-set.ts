import { parseYamlDocuments } from '@olm-ts/bundle';
import * as z from 'zod';
import type { PackageRequest } from './choose/chooser.ts';
import { invalidOption } from './errors.ts';
import type { CatalogRequest, PlanOptions } from './plan-mirror.ts';

const text = z.union([z.string(), z.number().transform(String)]);
const version = text.optional();
const bounds = { name: text, minVersion: version, maxVersion: version };
const names = z.array(z.object({ name: z.string() })).default([]);

// Strict, so that a misspelt bound is not taken for none.
const packageSchema = z.strictObject({
  ...bounds,
  defaultChannel: text.optional(),
  channels: z.array(z.strictObject(bounds)).default([]),
});

const platform = z
  .object({ os: z.string(), architecture: z.string(), variant: z.string().optional() })
  .transform(({ os, architecture, variant }) =>
    [os, architecture, variant].filter(Boolean).join('/'),
  );

const operatorSchema = z.strictObject({
  catalog: z.string(),
  full: z.boolean().default(false),
  skipDependencies: z.boolean().optional(),
  targetCatalog: z.string().optional(),
  targetTag: text.optional(),
  targetCatalogSourceTemplate: z.string().optional(),
  platforms: z.array(z.union([z.string(), platform])).optional(),
  packages: z.array(packageSchema).default([]),
});

const configSchema = z.object({
  kind: z.literal('ImageSetConfiguration'),
  mirror: z.looseObject({
    operators: z.array(operatorSchema).default([]),
    additionalImages: names,
    blockedImages: names,
  }),
});

export interface ImageSet extends Pick<PlanOptions, 'catalogs' | 'additionalImages' | 'exclude'> {
  /** What the file asks for that is not done. */
  readonly warnings: readonly string[];
}

function rangeOf({ minVersion, maxVersion }: Omit<z.infer<typeof packageSchema>, 'channels'>) {
  return [minVersion && `>=${minVersion}`, maxVersion && `<=${maxVersion}`]
    .filter(Boolean)
    .join(' ');
}

function catalogRequest(operator: z.infer<typeof operatorSchema>): CatalogRequest {
  const { catalog, full, packages, platforms, targetCatalog, targetTag } = operator;
  if (catalog.startsWith('oci:')) {
    throw invalidOption(
      `${catalog} is an OCI layout. Give an image, or a directory of catalog files.`,
    );
  }
  const unbounded = full ? '*' : undefined;
  const requests = packages.flatMap((each): PackageRequest[] =>
    (each.channels.length > 0 ? each.channels : [{ name: '*' }]).map((channel) => ({
      package: each.name,
      channel: channel.name,
      version: rangeOf(channel) || rangeOf(each) || unbounded,
    })),
  );
  return {
    catalog,
    packages: requests.length > 0 ? requests : [{ package: '*', channel: '*', version: unbounded }],
    defaultChannels: new Map(
      packages.flatMap(({ name, defaultChannel }) =>
        defaultChannel ? [[name, defaultChannel]] : [],
      ),
    ),
    platforms,
    target: { repository: targetCatalog, tag: targetTag },
  };
}

/** A pattern for `exclude`. */
export function parsePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern);
  } catch (cause) {
    throw invalidOption(`${(cause as Error).message}. Correct it.`, { cause });
  }
}

/** Reads oc-mirror's ImageSetConfiguration. `file` names it in messages. */
export function parseImageSet(yaml: string, file: string): ImageSet {
  const { data, error } = configSchema.safeParse(parseYamlDocuments(yaml, file).find(Boolean));
  if (!data) {
    const problems = error.issues.map(
      ({ path, message }) => `${path.join('.') || 'it'}: ${message}`,
    );
    throw invalidOption(`${file} is not a valid ImageSetConfiguration. ${problems.join('; ')}.`);
  }
  const { operators, additionalImages, blockedImages, ...others } = data.mirror;
  if (operators.length + additionalImages.length === 0) {
    throw invalidOption(`${file} lists nothing to copy. Add a catalog under mirror.operators.`);
  }
  const unread = [
    ...Object.keys(others).map((field) => `mirror.${field}`),
    ...(['skipDependencies', 'targetCatalogSourceTemplate'] as const).filter((field) =>
      operators.some((operator) => operator[field]),
    ),
  ];
  return {
    catalogs: operators.map(catalogRequest),
    additionalImages: additionalImages.map(({ name }) => name),
    exclude: blockedImages.map(({ name }) => parsePattern(name)),
    warnings: unread.map((field) => `${file}: ${field} is not acted on.`),
  };
}
