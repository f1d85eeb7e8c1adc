import type { Bundle } from '@olm-ts/bundle';
import type { PullOptions } from '@olm-ts/oci';

export interface Verdict {
  readonly type: 'error' | 'warning';
  readonly message: string;
}

export interface SuiteOptions extends PullOptions {
  /** The Kubernetes release to judge removed APIs against, such as `1.32`. */
  readonly kubernetesVersion?: string | undefined;
  /** Replaces OperatorHub's list of categories. */
  readonly categories?: readonly string[] | undefined;
}

export type Check = (
  bundle: Bundle,
  options: SuiteOptions,
) => Iterable<Verdict> | AsyncIterable<Verdict>;

export const error = (message: string): Verdict => ({ type: 'error', message });
export const warning = (message: string): Verdict => ({ type: 'warning', message });
