import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDnsSubdomain, parseJson } from '@olm-ts/api';
import { digestOf, isReference, OciError, parseReference } from '@olm-ts/oci';
import { layoutTarget, readLayoutTree, replaceFile } from '@olm-ts/oci/copy';
import { isDigest } from '@olm-ts/oci/reference';
import * as z from 'zod';
import { MirrorError } from '../errors.ts';
import type { MirrorPlan, MissingImage, PlannedImage, Signer } from '../plan.ts';
import type { TaskOptions } from '../task.ts';
import { copyImages, type Copied } from './copy-images.ts';

const RECORD = 'mirror.json';

const reference = z.string().refine(isReference);
const digest = z.string().refine(isDigest);

/** Names every image by digest, so its own digest covers the whole directory. */
const recordSchema = z.object({
  version: z.literal(1),
  catalogs: z.array(
    z.object({
      name: z.string().refine(isDnsSubdomain),
      reference,
      digest,
      extractFrom: z.string().optional(),
      bundles: z.array(z.object({ name: z.string(), image: z.string().optional() })),
      signer: z.custom<Signer>((value) => typeof value === 'object').optional(),
      missing: z.array(z.object({ image: z.string(), reason: z.string() })),
    }),
  ),
  images: z.array(
    z.object({
      reference,
      digest,
      role: z.enum(['catalog', 'bundle', 'related', 'signature']),
      derived: z.boolean().optional(),
    }),
  ),
});

type MirrorRecord = z.infer<typeof recordSchema>;

async function readRecord(directory: string) {
  const path = join(directory, RECORD);
  const bytes = await readFile(path).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  });
  if (!bytes) return undefined;
  const { data } = recordSchema.safeParse(parseJson(bytes.toString()));
  if (data) return { record: data, digest: digestOf(bytes) };
  throw new MirrorError(
    'INVALID_MIRROR',
    `${path} is damaged, or is from a newer olm-run. Remove it, and mirror to the directory again.`,
  );
}

/** What earlier runs put in the directory stays, but for what has the same name. */
function recordOf(copied: Copied, earlier: MirrorRecord | undefined): MirrorRecord {
  const missing = [...copied.missing];
  const references = new Set(copied.images.map((image) => image.reference));
  const names = new Set(copied.catalogs.map(({ name }) => name));
  const catalogs = [
    ...(earlier?.catalogs ?? []).filter(
      (old) => !names.has(old.name) && !references.has(old.reference),
    ),
    ...copied.catalogs.map((catalog) => ({ ...catalog, bundles: [...catalog.bundles], missing })),
  ];
  const isCurrent = (old: MirrorRecord['images'][number]) =>
    !references.has(old.reference) &&
    (old.role !== 'catalog' || catalogs.some((catalog) => catalog.reference === old.reference));
  const images = copied.images.map(({ tree, ...image }) => ({ ...image, digest: tree.digest }));
  return {
    version: 1,
    catalogs,
    images: [...(earlier?.images ?? []).filter(isCurrent), ...images],
  };
}

/**
 * Copies a plan into an OCI layout. `digest` covers all of it: carry that across the gap by another
 * way, and give it to `readDirectory`.
 */
export async function copyToDirectory(
  plan: MirrorPlan,
  directory: string,
  options: TaskOptions = {},
): Promise<Copied & { readonly digest: string }> {
  const earlier = await readRecord(directory);
  let layout: Awaited<ReturnType<typeof layoutTarget>> | undefined;
  const copied = await copyImages(
    plan,
    {
      name: directory,
      open: async (transfer) => (layout = await layoutTarget(directory, transfer)),
      placeOf: (image) => parseReference(image.reference),
    },
    options,
  );
  await layout?.close();
  const text = `${JSON.stringify(recordOf(copied, earlier?.record), null, 2)}\n`;
  await replaceFile(join(directory, RECORD), text);
  return { ...copied, digest: digestOf(Buffer.from(text)) };
}

export interface DirectoryOptions extends Pick<TaskOptions, 'signal'> {
  /** What `copyToDirectory` gave. */
  readonly digest?: string | undefined;
  /** Takes the place of the signer that the directory names. */
  readonly signer?: Signer | undefined;
}

/** The plan that a directory holds. Its layers are checked against their digests as they are copied. */
export async function readDirectory(
  directory: string,
  options: DirectoryOptions = {},
): Promise<MirrorPlan> {
  const found = await readRecord(directory);
  if (!found) {
    throw new MirrorError(
      'INVALID_MIRROR',
      `${directory} has no ${RECORD}, so no mirror to it has finished. Check the path, or run that again.`,
    );
  }
  if (options.digest !== undefined && options.digest !== found.digest) {
    throw new MirrorError(
      'INVALID_MIRROR',
      `${directory} has the digest ${found.digest}, not ${options.digest}. It was altered, or is another mirror. Copy it again.`,
    );
  }
  const { catalogs, images: listed } = found.record;
  const missing = new Map<string, MissingImage>(
    catalogs.flatMap((catalog) => catalog.missing).map((each) => [each.image, each]),
  );
  const images: PlannedImage[] = [];
  for (const { digest, ...image } of listed) {
    options.signal?.throwIfAborted();
    try {
      images.push({ ...image, tree: await readLayoutTree(directory, digest) });
    } catch (error) {
      if (!(error instanceof OciError)) throw error;
      missing.set(image.reference, { image: image.reference, reason: error.message });
    }
  }
  const signed = catalogs.map((each) => ({ ...each, signer: options.signer ?? each.signer }));
  return { catalogs: signed, images, missing: [...missing.values()] };
}
