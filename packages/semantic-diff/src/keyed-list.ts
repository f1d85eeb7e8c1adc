import type { Field } from './field.ts';
import { fieldOf } from './schema.ts';
import { fieldValue } from './values.ts';

export interface Pair {
  /** The item's step in a path, such as `[name=manager]`. */
  readonly step: string;
  readonly desired: unknown;
  readonly live: unknown;
  /** Where the live item stands, if there is one. */
  readonly liveIndex: number | undefined;
}

/** Pairs items by their keys: first the desired ones in order, then those that only `live` has. */
export function pairByKeys(
  desired: readonly unknown[],
  live: readonly unknown[],
  field: Field,
): Pair[] {
  const unclaimed = new Map(stepsOf(live, field).map((step, index) => [step, index]));
  const pairs = stepsOf(desired, field).map((step, index) => {
    const liveIndex = unclaimed.get(step);
    unclaimed.delete(step);
    return { step, desired: desired[index], live: live[liveIndex ?? -1], liveIndex };
  });
  for (const [step, liveIndex] of unclaimed) {
    pairs.push({ step, desired: undefined, live: live[liveIndex], liveIndex });
  }
  return pairs;
}

// The server accepts repeated keys, as in a variable that is set twice. Repeats are numbered.
export function stepsOf(items: readonly unknown[], { keys = [], type }: Field): string[] {
  const seen = new Map<string, number>();
  return items.map((item) => {
    const parts = keys.map((key) => {
      const value = fieldValue(item, key) || (fieldOf(type, key).default ?? '');
      const isPlain = typeof value === 'string' && /^[\w./-]*$/.test(value);
      return `${key}=${isPlain ? value : JSON.stringify(value)}`;
    });
    const step = `[${parts.join(',')}]`;
    const repeat = seen.get(step) ?? 0;
    seen.set(step, repeat + 1);
    return repeat === 0 ? step : `${step}[${repeat}]`;
  });
}
