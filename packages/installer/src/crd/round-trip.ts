import { isRecord, parseDuration, type KubeObject } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { equalQuantities } from '@olm-ts/semantic-diff';
import { fieldPath } from '../crd-safety/schema-walk.ts';
import type { LossTrace } from './state.ts';

/** Whether a value survives may depend on the object's other fields. */
const RETRY_IN_USE_MS = 10 * 60_000;

const contentOf = ({ apiVersion, kind, metadata, ...content }: KubeObject) => content;
const secondsOf = (text: string) =>
  /^\d{4}-\d\d-\d\dT/.test(text) ? Math.floor(Date.parse(text) / 1000) : undefined;

/** Go respells quantities, durations and times. A quantity may have been written as a number. */
function isRespelled(before: unknown, after: unknown): boolean {
  if (typeof after !== 'string') return false;
  if (typeof before === 'number') return equalQuantities(before, after);
  if (typeof before !== 'string') return false;
  const readsAlike = (read: (text: string) => number | undefined) =>
    read(before) !== undefined && read(before) === read(after);
  return equalQuantities(before, after) || readsAlike(parseDuration) || readsAlike(secondsOf);
}

function* lostIn(before: unknown, after: unknown, path: string): Generator<[string, unknown]> {
  if (Array.isArray(before)) {
    const items: unknown[] = Array.isArray(after) ? after : [];
    for (const [index, item] of before.entries()) {
      // A list that is a map in the other version may come back in another order.
      const survives = (other: unknown) => lostIn(item, other, '').next().done;
      if (!survives(items[index]) && !items.some(survives))
        yield* lostIn(item, items[index], `${path}[${index}]`);
    }
  } else if (isRecord(before)) {
    for (const [name, field] of Object.entries(before))
      yield* lostIn(field, isRecord(after) ? after[name] : undefined, fieldPath(path, name));
  } else if (before !== after) {
    // Go omits zero values.
    const isOmitted = !before && (after === undefined || after === null);
    if (!isOmitted && !isRespelled(before, after)) yield [path, before];
  }
}

/** The first value of an object that did not come back from another version. */
export function lostInRoundTrip(before: KubeObject, after: KubeObject): string | undefined {
  const [first] = lostIn(contentOf(before), contentOf(after), '');
  return first?.[0];
}

/** What `isStillLost` later knows a loss at `path` by. */
export function traceOfLoss(object: KubeObject, path: string, now: Date): LossTrace {
  const content = contentOf(object);
  const value = new Map(lostIn(content, undefined, '')).get(path) ?? null;
  return { path, valueHash: contentHash(value), hash: contentHash(content), at: now.getTime() };
}

/**
 * Whether another try is pointless. Each one closes the old version to writes for a moment, so an
 * object that is in use, and still holds the value, gets one only now and then.
 */
export function isStillLost(trace: LossTrace, object: KubeObject, now: Date): boolean {
  const { hash, valueHash } = traceOfLoss(object, trace.path, now);
  const isRecent = now.getTime() - trace.at < RETRY_IN_USE_MS;
  return hash === trace.hash || (valueHash === trace.valueHash && isRecent);
}
