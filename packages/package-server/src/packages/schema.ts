import * as z from 'zod';

// Catalog content is not validated. A field of the wrong type is dropped, because a single one
// would stop a typed client from decoding the whole list.
const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const text = lenient(z.string());
const listOf = <T extends z.ZodType>(item: T) => lenient(z.array(item));
const ownedAndRequired = <T extends z.ZodType>(api: T) =>
  lenient(z.object({ owned: listOf(api), required: listOf(api) }));

export const textMap = lenient(z.record(z.string(), z.string().catch('')));
const link = z.object({ name: text, url: text });
const api = z.object({
  name: text,
  version: text,
  kind: text,
  displayName: text,
  description: text,
});
const deprecation = z.object({ message: z.string() }).optional();

export const csvDescriptionSchema = z.object({
  displayName: text,
  version: text,
  provider: lenient(link),
  annotations: textMap,
  keywords: listOf(z.string()),
  links: listOf(link),
  maintainers: listOf(z.object({ name: text, email: text })),
  maturity: text,
  description: text,
  installModes: listOf(z.object({ type: text, supported: lenient(z.boolean()) })),
  customresourcedefinitions: ownedAndRequired(api),
  apiservicedefinitions: ownedAndRequired(api.extend({ group: text })),
  nativeApis: listOf(z.object({ group: text, version: text, kind: text })),
  minKubeVersion: text,
  relatedImages: listOf(z.string()),
});

const channelSchema = z.object({
  name: z.string(),
  currentCSV: z.string().describe('The head of the channel.'),
  currentCSVDesc: csvDescriptionSchema.describe("What the head's ClusterServiceVersion says."),
  deprecation,
  entries: z
    .array(z.object({ name: z.string(), version: z.string(), deprecation }))
    .describe('Every version in the channel, newest first.'),
});

export const statusSchema = z.object({
  catalogSource: z.string().describe("The value for a Subscription's spec.source."),
  catalogSourceNamespace: z
    .string()
    .describe("The value for a Subscription's spec.sourceNamespace."),
  catalogSourceDisplayName: z.string(),
  catalogSourcePublisher: z.string(),
  provider: link,
  packageName: z.string().describe("The value for a Subscription's spec.name."),
  defaultChannel: z.string().describe('The channel of a Subscription that names none.'),
  deprecation,
  channels: z.array(channelSchema),
});

export type CsvDescription = z.infer<typeof csvDescriptionSchema>;
export type PackageChannel = z.infer<typeof channelSchema>;

/** One package of one CatalogSource. */
export interface PackageManifest {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace: string;
    creationTimestamp?: string;
    labels: Record<string, string>;
  };
  spec: Record<string, never>;
  status: z.infer<typeof statusSchema>;
}
