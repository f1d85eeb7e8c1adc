import { formatReference, parseReference, type Reference } from '@olm-ts/oci';
import { registryTarget } from '@olm-ts/oci/copy';
import { invalidOption } from '../errors.ts';
import type { MirrorPlan, PlannedImage } from '../plan.ts';
import type { TaskOptions } from '../task.ts';
import { copyImages, type Copied } from './copy-images.ts';
import { checkMirror } from './destination.ts';

/** Where an image is in the mirror `host[/prefix]`: under its own path, without its own host. */
export function inMirror(image: string, mirror: string): Reference {
  const source = parseReference(image);
  const { registry, repository } = parseReference(`${mirror}/${source.repository}`);
  return { ...source, registry, repository };
}

/** Refuses what would put other content under a name, and gives the images that may be copied. */
function withoutClashes(plan: MirrorPlan, mirror: string): MirrorPlan {
  const places = new Map<string, PlannedImage>();
  const missing = [...plan.missing];
  const images = plan.images.filter((image) => {
    const { reference, role, derived, tree } = image;
    const place = formatReference(inMirror(reference, mirror));
    if (derived && place === reference) {
      throw invalidOption(
        `Mirroring to ${mirror} would overwrite ${reference} with a smaller image. Add a path, as in ${mirror}/mirror.`,
      );
    }
    const other = places.get(place) ?? image;
    places.set(place, other);
    if (role === 'signature' || other.tree.digest === tree.digest) return true;
    const reason = `${other.reference} has other content and takes the same place, ${place}. Mirror them under different paths.`;
    missing.push({ image: reference, reason });
    return false;
  });
  return { ...plan, images, missing };
}

/**
 * Copies a plan to `mirror`, which is `host[/prefix]`. While any image is missing, a catalog's tag
 * stays where it was, and the new catalog can be had only by digest.
 */
export async function copyToRegistry(
  plan: MirrorPlan,
  mirror: string,
  options: TaskOptions = {},
): Promise<Copied> {
  checkMirror(mirror);
  const placeOf = ({ reference, role, tree }: PlannedImage, isWhole: boolean) => {
    const place = inMirror(reference, mirror);
    return role === 'catalog' && !isWhole
      ? { ...place, tag: undefined, digest: tree.digest }
      : place;
  };
  // What a cluster will do is done here first, so the policy is known to hold at the mirror.
  const check = async ({ reference: image, tree: { digest } }: PlannedImage) => {
    const location = formatReference(inMirror(image, mirror));
    await options.checkImage?.({ image, digest, location, options });
  };
  const destination = { name: mirror, open: registryTarget, placeOf, check };
  return copyImages(withoutClashes(plan, mirror), destination, options);
}
