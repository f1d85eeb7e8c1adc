import { deploymentsOf } from '@olm-ts/api';
import { parseReference, resolveDigest, type PullOptions } from '@olm-ts/oci';
import { containersOf, imageVariablesOf } from './csv.ts';
import type { GeneratedBundle } from './generate-bundle.ts';

/** Replaces each image's tag with its digest, and lists them all in `relatedImages` for mirroring. */
export async function pinImages(
  bundle: GeneratedBundle,
  options: PullOptions = {},
): Promise<GeneratedBundle> {
  const csv = structuredClone(bundle.csv);
  const pinned = new Map<string, string>();
  async function pin(image: string): Promise<string> {
    if (parseReference(image).digest) return image;
    const reference =
      pinned.get(image) ??
      `${image.replace(/:[^:/]*$/, '')}@${await resolveDigest(image, options)}`;
    pinned.set(image, reference);
    return reference;
  }

  const related = (csv.spec.relatedImages ??= []);
  for (const entry of related) entry.image = await pin(entry.image);
  for (const container of containersOf(deploymentsOf(csv))) {
    for (const variable of imageVariablesOf(container))
      variable.value = await pin(variable.value ?? '');
    if (!container.image) continue;
    const image = (container.image = await pin(container.image));
    if (related.some((entry) => entry.image === image)) continue;
    const isTaken = related.some(({ name }) => name === container.name);
    related.push({
      name: isTaken ? `${container.name}-${image.slice(-8)}` : container.name,
      image,
    });
  }
  const { annotations } = csv.metadata;
  if (annotations?.containerImage)
    annotations.containerImage = await pin(annotations.containerImage);
  return { ...bundle, csv };
}
