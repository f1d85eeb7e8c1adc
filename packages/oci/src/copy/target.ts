import type { Reference } from '../reference.ts';
import type { ImageTree } from './tree.ts';

/** Where images are copied to: a registry or a directory. */
export interface CopyTarget {
  /**
   * Stores an image, and moves only the parts that are not there. A manifest is written after all
   * that it refers to, so a copy that was cut short never looks whole.
   */
  put(reference: Reference, tree: ImageTree): Promise<void>;
}

export interface TransferOptions {
  readonly signal?: AbortSignal | undefined;
  /** How many layers move at once. */
  readonly parallel?: number | undefined;
  /** Told of the bytes of layers and configs as they move. */
  readonly onBytes?: ((count: number) => void) | undefined;
}

export const DEFAULT_PARALLEL = 16;

/** Like `Promise.all`, but no work is still running when it rejects. */
export async function allFinished(work: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}

/** Runs the work for one key in turn, and that for different keys at once. */
export function createTurns() {
  const last = new Map<string, Promise<unknown>>();
  return <T>(key: string, work: () => Promise<T>): Promise<T> => {
    const result = (last.get(key) ?? Promise.resolve()).then(work, work);
    last.set(key, result);
    return result;
  };
}
