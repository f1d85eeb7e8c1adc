import type { ObjectName } from '@olm-ts/api';
import type * as kit from '@olm-ts/controller-kit';
import type { Claim } from '@olm-ts/installer';
import type { InstalledOperator } from '@olm-ts/resolver';

/** An operator that was asked for through another API than Subscriptions. */
export interface OtherInstall {
  /** What no InstallPlan may install beside it. */
  readonly claim: Claim;
  /** What Subscriptions may depend on. Absent until it is being written. */
  readonly operator?: InstalledOperator | undefined;
  /** The one namespace that it serves. Unset is all. */
  readonly watchNamespace?: string | undefined;
}

/** A second API that runs in the same process, under the same Lease. */
export interface OtherApi {
  /** Resolves once `installs` is complete. No controller runs before that. */
  readonly ready: Promise<void>;
  readonly installs: () => readonly OtherInstall[];
  /** A namespace's operators that are passing between the APIs. Meanwhile it alone writes them. */
  readonly inTransit: (namespace: string) => readonly { package: string; csv: string }[];
  /** Returns a function that stops. */
  onChange(listener: () => void): () => void;
}

/** Whether the operator of that CSV is passing between the APIs. */
export function isInTransit(
  { inTransit }: OtherApi,
  { name, namespace = '' }: ObjectName,
): boolean {
  return inTransit(namespace).some(({ csv }) => csv === name);
}

/** Runs more controllers from now on, whenever this process leads. */
export type AddControllers = kit.Manager['add'];

export const NO_OTHER_API: OtherApi = {
  ready: Promise.resolve(),
  installs: () => [],
  inTransit: () => [],
  onChange: () => () => undefined,
};
