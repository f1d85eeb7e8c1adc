import { getOrCreate } from '@olm-ts/api';
import { formatReference, parseReference } from '@olm-ts/oci';
import {
  DEFAULT_PARALLEL,
  manifestsOf,
  narrowTree,
  openTree,
  type ImageTree,
} from '@olm-ts/oci/copy';
import pLimit, { type LimitFunction } from 'p-limit';
import { invalidOption } from './errors.ts';
import type { MissingImage, PlannedImage } from './plan.ts';
import type { TaskOptions } from './task.ts';

export interface ImageChoices {
  /** Each `os/architecture[/variant]`. Unset, every platform is copied. */
  readonly platforms?: readonly string[] | undefined;
  /** Related images whose names match are not copied, and not missed. */
  readonly exclude?: readonly RegExp[] | undefined;
}

export function forPlatforms(image: string, tree: ImageTree, platforms: readonly string[]) {
  const narrowed = narrowTree(tree, platforms);
  if (narrowed) return narrowed;
  throw invalidOption(
    `${image} is not built for ${platforms.join(' or ')}. Name another platform.`,
  );
}

/** Finds images and their signatures, each once, and notes those that cannot be had. */
export class ImageCollector {
  readonly images = new Map<string, PlannedImage>();
  readonly missing: MissingImage[] = [];
  /** The images that keep other platforms, because a digest or a signature covers them all. */
  readonly keptWhole = new Set<string>();
  readonly #options: TaskOptions & ImageChoices;
  readonly #limit: LimitFunction;
  readonly #opened = new Map<string, Promise<ImageTree | undefined>>();

  constructor(options: TaskOptions & ImageChoices) {
    this.#options = options;
    this.#limit = pLimit(options.parallel ?? DEFAULT_PARALLEL);
  }

  /** Resolves to undefined if the image is excluded or missing. `neededBy` goes in the reason. */
  async add(
    image: string,
    role: 'bundle' | 'related',
    neededBy: string,
    platforms = this.#options.platforms,
  ) {
    if (role === 'related' && this.#options.exclude?.some((pattern) => pattern.test(image))) {
      return undefined;
    }
    return getOrCreate(this.#opened, `${role} ${image}`, () =>
      this.attempt(image, neededBy, () => this.#open(image, role, platforms ?? [])),
    );
  }

  /** Runs `work` when there is room. If it fails, the image is noted as missing. */
  attempt<T>(image: string, neededBy: string, work: () => Promise<T>): Promise<T | undefined> {
    return this.#limit(work).catch((error: unknown) => {
      this.#options.signal?.throwIfAborted();
      this.missing.push({ image, reason: `${(error as Error).message} It is for ${neededBy}.` });
      return undefined;
    });
  }

  async #open(image: string, role: 'bundle' | 'related', platforms: readonly string[]) {
    const { tag, digest, ...name } = parseReference(image);
    const reference = formatReference({ ...name, ...(digest ? { digest } : { tag }) });
    // A policy is for content that OLM reads. What pods run is the nodes' to check.
    const checkImage = role === 'bundle' ? this.#options.checkImage : undefined;
    const remote = await openTree(reference, { ...this.#options, checkImage });
    const own = await remote.signaturesOf(remote.tree.digest);

    const isFixed = role === 'bundle' || digest !== undefined || own.length > 0;
    const tree = isFixed ? remote.tree : forPlatforms(image, remote.tree, platforms);
    if (isFixed && narrowTree(tree, platforms) !== tree) this.keptWhole.add(reference);
    const below = await Promise.all(
      manifestsOf(tree)
        .slice(1)
        .map((each) => remote.signaturesOf(each.digest)),
    );

    for (const signature of [...own, ...below.flat()]) {
      const id = signature.tag ? { tag: signature.tag } : { digest: signature.tree.digest };
      const at = formatReference({ ...name, ...id });
      this.images.set(at, { reference: at, role: 'signature', tree: signature.tree });
    }
    // What was verified as a bundle is never displaced by a later look at the same name.
    if (role === 'bundle' || !this.images.has(reference)) {
      this.images.set(reference, { reference, role, tree, derived: tree !== remote.tree });
    }
    return tree;
  }
}
