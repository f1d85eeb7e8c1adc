import type { PullOptions } from '@olm-ts/oci';

export type MirrorEvent =
  /** Work begins, and the step before it is over. */
  | { readonly type: 'step'; readonly message: string }
  | { readonly type: 'warning'; readonly message: string }
  /** `done` of `total` images are in place, and `movedBytes` had to be sent for them so far. */
  | {
      readonly type: 'copied';
      readonly done: number;
      readonly total: number;
      readonly movedBytes: number;
    };

export interface TaskOptions extends PullOptions {
  /** How many images, and how many layers, are worked on at once. */
  readonly parallel?: number | undefined;
  readonly onProgress?: ((event: MirrorEvent) => void) | undefined;
}
