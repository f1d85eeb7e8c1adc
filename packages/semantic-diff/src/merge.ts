import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@olm-ts/api';
import { asStored } from './as-stored.ts';
import { diff } from './diff.ts';
import { Ownership, type MergeOptions } from './ownership.ts';
import { partsOf, rootPart, versionAndKindOf, type Part } from './parts.ts';
import { withAncestors } from './paths.ts';
import { ALTERNATIVES, DEFAULTED_FROM, DERIVED, DISPLACES } from './server-behaviour.ts';
import type { JsonObject } from './values.ts';

/** What `merge` returns. */
export interface Merged<T> {
  /** The whole object to write, with the live object's `resourceVersion`. */
  readonly object: T;
  /** The paths of the starting values in whose place someone else's value stays. */
  readonly kept: string[];
  /** Whether a list, an item or a map's entry went. Unlike a plain field, that is never a default. */
  readonly removesEntries: boolean;
}

interface Run {
  readonly owners: Ownership;
  /** The paths at or below which the live object does not satisfy the desired one. */
  readonly differing: ReadonlySet<string>;
  readonly kept: string[];
  removesEntries: boolean;
}

/**
 * A three-way merge: `live` with what `desired` asks for, without what was asked for last time and
 * no longer is, and with what others added. Where an addition is a difference, as in RBAC, it goes.
 */
export function merge<T extends object>(
  desired: T,
  live: T,
  options: MergeOptions = {},
): Merged<T> {
  const versionAndKind = versionAndKindOf({ ...live, ...desired } as JsonObject);
  const { status } = desired as JsonObject;
  const wanted = rootPart(asStored(desired, live, versionAndKind), versionAndKind);
  const found = rootPart(live as JsonObject, versionAndKind);
  const run: Run = {
    owners: new Ownership(wanted, found, versionAndKind, options),
    differing: new Set(diff(desired, live).flatMap(({ path }) => withAncestors(path))),
    kept: [],
    removesEntries: false,
  };
  const object = { ...(mergePart(wanted, found, run) as T), ...(isRecord(status) && { status }) };
  return { object, kept: run.kept, removesEntries: run.removesEntries };
}

function mergePart(desired: Part, live: Part | undefined, run: Run): unknown {
  if (!live) return desired.value;
  const [wanted, found] = [partsOf(desired), partsOf(live)];
  if (!wanted || !found || isRecord(desired.value) !== isRecord(live.value))
    return mergeWhole(desired, live, run);
  return isRecord(live.value)
    ? mergeFields(wanted, found, live, run)
    : mergeItems(wanted, found, run);
}

function mergeWhole(desired: Part, live: Part, { owners, differing, kept }: Run): unknown {
  if (!differing.has(desired.path)) {
    // A field that an item no longer asks for is no difference, but must go.
    const mayHoldMore =
      Array.isArray(desired.value) && !desired.exact && !owners.hasSameShape(desired);
    return mayHoldMore ? desired.value : live.value;
  }
  if (!owners.isOverridden(live) || owners.isNewValue(desired)) return desired.value;
  kept.push(desired.path);
  return live.value;
}

const byName = (parts: readonly Part[]) => new Map(parts.map((part) => [part.name, part]));

function mergeFields(wanted: Part[], found: Part[], live: Part, run: Run): JsonObject {
  const [asked, had] = [byName(wanted), byName(found)];
  const type = live.field.map ? '' : (live.field.type ?? '');
  const isAlternative = ALTERNATIVES[type] ?? (() => false);
  const hasChosen = wanted.some(({ name }) => isAlternative(name));

  const merged = new Map<string, unknown>();
  for (const part of found) {
    if (asked.has(part.name) || (hasChosen && isAlternative(part.name))) continue;
    const rest = whatStays(part, live, run);
    if (rest !== undefined) merged.set(part.name, rest);
  }
  for (const part of wanted) merged.set(part.name, mergePart(part, had.get(part.name), run));

  const changed = (name: string) => !isDeepStrictEqual(merged.get(name), had.get(name)?.value);
  for (const [name, sources] of Object.entries(DERIVED[type] ?? {})) {
    if (!asked.has(name) && sources.some(changed)) merged.delete(name);
  }
  for (const [name, sources] of Object.entries(DEFAULTED_FROM[type] ?? {})) {
    const part = asked.has(name) ? undefined : had.get(name);
    if (part && run.owners.wasSetForUs(part) && sources.some(changed)) merged.delete(name);
  }
  return Object.fromEntries(merged);
}

/** Our items in our order. Each item of someone else's stays behind the one that it followed. */
function mergeItems(wanted: Part[], found: Part[], run: Run): unknown[] {
  const [asked, had] = [byName(wanted), byName(found)];
  const first: unknown[] = [];
  const following = new Map<string, unknown[]>();
  let others = first;
  for (const part of found) {
    if (asked.has(part.name)) following.set(part.name, (others = []));
    else if (itemStays(part, wanted, run)) others.push(part.value);
  }
  const items = wanted.flatMap((part) => [
    mergePart(part, had.get(part.name), run),
    ...(following.get(part.name) ?? []),
  ]);
  const all = [...first, ...items];
  return wanted[0]?.field.type === 'core.v1.ServicePort' ? withPortNames(all) : all;
}

/** A Service's only port needs no name, but gets one when it is joined by another. */
function withPortNames(ports: unknown[]): unknown[] {
  if (ports.length < 2) return ports;
  return ports.filter(isRecord).map((port) => {
    const suffix = port.protocol === 'UDP' ? '-udp' : '';
    return port.name ? port : { ...port, name: `${String(port.port)}${suffix}` };
  });
}

function itemStays(item: Part, wanted: readonly Part[], run: Run): boolean {
  const { owners, differing } = run;
  if (item.exact && differing.has(item.path)) return false;
  if (owners.isAskedByAnother(item)) return true;
  const displaces = DISPLACES[item.field.type ?? ''];
  const isDisplaced = wanted.some(
    ({ value }) => isRecord(value) && isRecord(item.value) && displaces?.(value, item.value),
  );
  if (!isDisplaced && !owners.wasAsked(item)) return true;
  run.removesEntries = true;
  return false;
}

/** What is left of a live field that we do not ask for now. */
function whatStays(part: Part, parent: Part, run: Run): unknown {
  const { owners, differing } = run;
  if (parent.exact && differing.has(part.path)) return undefined;
  if (!owners.wasAsked(part) || owners.isOverridden(part)) return part.value;

  const inner = partsOf(part);
  // A probe without its handler, say, would be refused.
  const isIndivisible = !Array.isArray(part.value) && ALTERNATIVES[part.field.type ?? ''];
  if (!inner || isIndivisible) {
    if (owners.isAskedByAnother(part)) return part.value;
    const isList = Array.isArray(part.value) && !part.field.filled;
    if (isList || parent.field.map) run.removesEntries = true;
    return undefined;
  }
  if (Array.isArray(part.value)) {
    const items = mergeItems([], inner, run);
    return items.length > 0 ? items : undefined;
  }
  // The defaults that the server filled in go with the field that they were filled into.
  const fields = inner
    .filter((each) => part.field.map ?? (owners.wasAsked(each) || owners.wasAddedByAnother(each)))
    .map((each) => [each.name, whatStays(each, part, run)] as const)
    .filter(([, rest]) => rest !== undefined);
  return fields.length > 0 || owners.isAskedByAnother(part)
    ? Object.fromEntries(fields)
    : undefined;
}
