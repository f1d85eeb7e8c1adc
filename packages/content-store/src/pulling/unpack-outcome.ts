import { findCondition, isConditionTrue, type Job, type Pod } from '@olm-ts/api';

const OUR_CONTAINERS = ['util', 'pull', 'extract'];

/** Why a Job will store nothing more, or undefined while it still may. */
export function unpackEndOf(job: Job | undefined, pods: readonly Pod[]): string | undefined {
  if (!job || job.metadata.deletionTimestamp) return 'its Job was deleted';
  // A container that admission added can keep a pod, and so its Job, from ever finishing.
  const exit = pods
    .flatMap(({ status }) => [status?.initContainerStatuses, status?.containerStatuses].flat())
    .filter((container) => OUR_CONTAINERS.includes(container?.name ?? ''))
    .find((container) => container?.state?.terminated?.exitCode);
  const { conditions } = job.status ?? {};
  const failed = findCondition(conditions, 'Failed') ?? findCondition(conditions, 'FailureTarget');
  if (failed?.status === 'True') return `its Job failed (${failed.reason}: ${failed.message})`;
  if (exit) return `container ${exit.name} of its Job failed`;
  return isConditionTrue(conditions, 'Complete')
    ? 'its Job finished but stored nothing'
    : undefined;
}

/** What to do, before waiting, about the Job that is found under the name that is wanted. */
export function unpackStartFor(
  found: Job | undefined,
  isOurs: boolean,
): 'create' | 'adopt' | 'replace' {
  if (!found) return 'create';
  return isOurs && unpackEndOf(found, []) === undefined ? 'adopt' : 'replace';
}
