import { newestVersionFirst, type UpgradePolicy } from '@olm-ts/api';

/** How an operator's upgrades have gone. */
export interface FailureFacts {
  /** The versions that were recorded as failed so far. */
  readonly recorded: readonly string[] | undefined;
  /** The version that has just failed to take over. */
  readonly failing?: string | undefined;
  /** The version that is installed and healthy. */
  readonly healthy?: string | undefined;
}

/**
 * The versions that are not to be tried again, oldest first. They are forgotten once the operator has
 * reached or passed them, and when the policy no longer rolls back, which is the way to try one again.
 */
export function failedVersionsAfter(
  { onFailure }: UpgradePolicy,
  { recorded = [], failing, healthy }: FailureFacts,
): string[] {
  if (onFailure !== 'Rollback') return [];
  return [...new Set(failing ? [...recorded, failing] : recorded)]
    .filter((version) => !healthy || newestVersionFirst(version, healthy) < 0)
    .sort((a, b) => newestVersionFirst(b, a));
}

/** What status says of the versions that were rolled back. */
export function rolledBackNotice(failed: readonly string[]): string {
  return (
    `The upgrade to ${failed.join(', ')} failed and is rolled back, so it waits for a later version. ` +
    'To try it again, set spec.upgradePolicy.onFailure to Hold.'
  );
}
