import { timestamp } from './object.ts';

interface AnyCondition {
  type?: string | undefined;
  status?: string | undefined;
  lastTransitionTime?: string | undefined;
}

/** The condition of that type, if there is one. */
export function findCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Whether the condition of that type is there and `True`. */
export function isConditionTrue(
  conditions: readonly AnyCondition[] | undefined,
  type: string,
): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

/** Dates the `wanted` conditions. A time moves only with its status, so a settled list is equal. */
export function datedConditions<C extends AnyCondition & { type: string }>(
  wanted: readonly C[],
  previous: readonly AnyCondition[] | undefined,
  now: Date,
): (C & { lastTransitionTime: string })[] {
  return wanted.map((condition) => {
    const before = findCondition(previous, condition.type);
    const since = before?.status === condition.status ? before?.lastTransitionTime : undefined;
    return { ...condition, lastTransitionTime: since ?? timestamp(now) };
  });
}
