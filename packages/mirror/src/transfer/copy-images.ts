import { OciError, type Reference } from '@olm-ts/oci';
import { DEFAULT_PARALLEL, sizeOf, type CopyTarget, type TransferOptions } from '@olm-ts/oci/copy';
import pLimit from 'p-limit';
import type { MirrorPlan, MissingImage, PlannedImage } from '../plan.ts';
import type { TaskOptions } from '../task.ts';

/** What arrived, and all that did not. */
export interface Copied extends MirrorPlan {
  /** The bytes of layers and configs that had to be sent. */
  readonly movedBytes: number;
}

interface Receiver {
  readonly name: string;
  open(options: TaskOptions & TransferOptions): CopyTarget | Promise<CopyTarget>;
  /** `isWhole` is false once any image is known to be missing. */
  placeOf(image: PlannedImage, isWhole: boolean): Reference;
  /** Throws if a bundle is not acceptable where it has arrived. */
  check?(bundle: PlannedImage): Promise<void>;
}

export async function copyImages(
  plan: MirrorPlan,
  to: Receiver,
  options: TaskOptions,
): Promise<Copied> {
  const { signal, onProgress } = options;
  const failed = new Map<PlannedImage, MissingImage>();
  const progress = { type: 'copied' as const, done: 0, total: plan.images.length, movedBytes: 0 };
  const onBytes = (count: number) => {
    progress.movedBytes += count;
    onProgress?.({ ...progress });
  };
  onProgress?.({ type: 'step', message: `Copying ${progress.total} images to ${to.name}` });
  const target = await to.open({ ...options, onBytes });
  const limit = pLimit(options.parallel ?? DEFAULT_PARALLEL);

  async function copy(image: PlannedImage): Promise<void> {
    try {
      signal?.throwIfAborted();
      await target.put(to.placeOf(image, failed.size + plan.missing.length === 0), image.tree);
      progress.done++;
      onProgress?.({ ...progress });
    } catch (error) {
      if (signal?.aborted || !(error instanceof OciError)) {
        limit.clearQueue();
        throw error;
      }
      failed.set(image, { image: image.reference, reason: error.message });
    }
  }

  async function check(bundle: PlannedImage): Promise<void> {
    if (failed.has(bundle)) return;
    await to.check?.(bundle).catch((error: unknown) => {
      signal?.throwIfAborted();
      failed.set(bundle, { image: bundle.reference, reason: (error as Error).message });
    });
  }

  const inRoles = (...roles: PlannedImage['role'][]) =>
    plan.images.filter(({ role }) => roles.includes(role));
  // The largest go first, so that none is left to move alone at the end.
  const sized = inRoles('bundle', 'related').map((image) => ({
    image,
    size: sizeOf([image.tree]),
  }));
  await limit.map(
    sized.sort((a, b) => b.size - a.size),
    ({ image }) => copy(image),
  );
  await limit.map(inRoles('signature'), copy);
  await limit.map(inRoles('bundle'), check);
  await limit.map(inRoles('catalog'), copy);

  const images = plan.images.filter((image) => !failed.has(image));
  return {
    catalogs: plan.catalogs.filter(({ digest }) =>
      images.some(({ tree }) => tree.digest === digest),
    ),
    images,
    missing: [...plan.missing, ...failed.values()],
    movedBytes: progress.movedBytes,
  };
}
