import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@olm-ts/api';
import { RAW_JSON, type Field } from './field.ts';
import { pairByKeys } from './keyed-list.ts';
import { fieldPath } from './paths.ts';
import { childField } from './schema.ts';
import { DROPPED_WHEN_ZERO } from './server-behaviour.ts';
import { areSynonyms, fieldValue, isEmptyTextOrList, type JsonObject } from './values.ts';

/** One place where a live object is not what was asked for. */
export interface Difference {
  /** Such as `spec.containers[name=app].image` or `metadata.labels["example.com/tier"]`. */
  readonly path: string;
  /** Undefined where the live object has something that it must not. */
  readonly desired: unknown;
  /** Undefined where the live object lacks something. */
  readonly live: unknown;
}

/** A position in both objects. Its path is spelt out only if something differs there. */
interface Place {
  readonly parent?: Place;
  /** A field's name, or for an item of a list its finished step. */
  readonly step: string;
  readonly isItem?: boolean;
  readonly field: Field;
  /** Whether what only the live object has, below this place, is a difference. */
  readonly exact: boolean;
  readonly found: Difference[];
}

export function compare(desired: JsonObject, live: JsonObject, field: Field): Difference[] {
  const root: Place = { step: '', field, exact: field.exact ?? false, found: [] };
  compareObjects(desired, live, root);
  return root.found;
}

function compareValues(desired: unknown, live: unknown, at: Place): void {
  if (desired === live) return;
  if (at.field.type === RAW_JSON) {
    if (!isDeepStrictEqual(desired, live)) report(desired, live, at);
  } else if (Array.isArray(desired) && Array.isArray(live)) {
    compareLists(desired, live, at);
  } else if (isRecord(desired) && isRecord(live)) {
    compareObjects(desired, live, at);
  } else if (!areSynonyms(desired, live, at.field.type)) {
    report(desired, live, at);
  }
}

function compareObjects(desired: JsonObject, live: JsonObject, at: Place): void {
  const compareAt = (name: string) => {
    const field = childField(at.field, name);
    const exact = field.exact ?? at.exact;
    const place = { parent: at, step: name, field, exact, found: at.found };
    compareField(fieldValue(desired, name), fieldValue(live, name), place);
  };
  for (const name of Object.keys(desired)) {
    if (desired[name] !== fieldValue(live, name)) compareAt(name);
  }
  if (!at.exact) return;
  // Sorted, so that the result does not depend on how the server orders its reply.
  const added = Object.keys(live).filter((name) => !Object.hasOwn(desired, name));
  added.sort().forEach(compareAt);
}

function compareField(desired: unknown, live: unknown, at: Place): void {
  const { field } = at;
  const isZero = !desired || isEmptyTextOrList(desired);
  if (isZero && (field.filled || (field.default !== undefined && live === field.default))) return;
  if (desired == null && (live == null || !at.parent?.exact)) return;
  if (desired != null && live != null) return compareValues(desired, live, at);

  const only = desired ?? live;
  if (field.presenceMatters) {
    report(desired, live, at);
  } else if (isRecord(only)) {
    compareValues(desired ?? {}, live ?? {}, at);
  } else if (!isEmptyTextOrList(only) && only !== field.default) {
    if (only || !DROPPED_WHEN_ZERO.has(at.step)) report(desired, live, at);
  }
}

function compareLists(desired: unknown[], live: unknown[], at: Place): void {
  const { keys, set } = at.field;
  if (keys && desired.every(isRecord)) {
    compareKeyedLists(desired, live, at);
  } else if (set) {
    compareSets(desired, live, at);
  } else if (desired.length === live.length) {
    desired.forEach((item, index) => compareValues(item, live[index], itemOf(at, `[${index}]`)));
  } else {
    report(desired, live, at);
  }
}

function compareKeyedLists(desired: unknown[], live: unknown[], at: Place): void {
  const pairs = pairByKeys(desired, live, at.field).filter((pair) => pair.desired || at.exact);
  for (const pair of pairs) compareValues(pair.desired, pair.live, itemOf(at, pair.step));
  if (!at.field.ordered) return;
  const positions = pairs.flatMap((pair) => pair.liveIndex ?? []);
  if (positions.some((position, index) => position < (positions[index - 1] ?? 0))) {
    report(desired, live, at);
  }
}

function compareSets(desired: unknown[], live: unknown[], at: Place): void {
  const satisfies = (item: unknown, candidate: unknown) => {
    const trial = { ...at, found: [] };
    compareValues(item, candidate, trial);
    return trial.found.length === 0;
  };
  desired.forEach((item, index) => {
    if (live.some((candidate) => satisfies(item, candidate))) return;
    report(item, undefined, itemOf(at, `[${index}]`));
  });
}

function itemOf(list: Place, step: string): Place {
  const { field, exact, found } = list;
  return { parent: list, step, isItem: true, field, exact, found };
}

function report(desired: unknown, live: unknown, at: Place): void {
  at.found.push({ path: pathOf(at), desired: desired ?? undefined, live: live ?? undefined });
}

function pathOf({ parent, step, isItem }: Place): string {
  if (!parent) return '';
  const path = pathOf(parent);
  return isItem ? path + step : fieldPath(path, step);
}
