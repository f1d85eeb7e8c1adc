import type { InstallPlan } from '@olm-ts/api';

const lastInLine = new Map<string | undefined, Promise<unknown>>();

/** Runs `work` while nothing else in this process works on these plans. */
export async function withPlans<T>(
  plans: readonly InstallPlan[],
  work: () => Promise<T>,
): Promise<T> {
  const uids = plans.map(({ metadata }) => metadata.uid);
  const turn = Promise.allSettled(uids.flatMap((uid) => lastInLine.get(uid) ?? [])).then(work);
  for (const uid of uids) lastInLine.set(uid, turn);
  try {
    return await turn;
  } finally {
    for (const uid of uids) if (lastInLine.get(uid) === turn) lastInLine.delete(uid);
  }
}
