// A record lists what a writer asked for as short digests, so that it fits into an annotation.
import { hash } from 'node:crypto';
import { isRecord } from '@olm-ts/api';
import { asStored } from './as-stored.ts';
import { allParts, partsOf, rootPart, versionAndKindOf, type Part } from './parts.ts';
import { isWithin } from './paths.ts';
import type { JsonObject } from './values.ts';

const DIGEST_LENGTH = 6;
/** 48 KB of the 256 that all annotations share. Fields past it are never removed. */
const MOST_DIGESTS = 8000;
const IDENTITY = new Set(['apiVersion', 'kind', 'metadata', 'metadata.name', 'metadata.namespace']);

function digest(...facts: unknown[]): string {
  return hash('sha256', JSON.stringify(facts), 'base64url').slice(0, DIGEST_LENGTH);
}

function shapeOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(shapeOf);
  if (!isRecord(value)) return 0;
  const names = Object.keys(value).filter((name) => value[name] != null);
  return names.sort().map((name) => [name, shapeOf(value[name])]);
}

/** The facts that a record can hold about a part. */
export const facts = {
  asked: ({ path }: Part) => digest(path),
  /** A list that is written whole had these fields in its items. */
  shape: ({ path, value }: Part) => digest(path, 'shape', shapeOf(value)),
  /** This starting value was asked for. */
  value: ({ path, value }: Part) => digest(path, 'value', value),
  /** Someone else's value was kept in place of the starting value. */
  kept: ({ path }: Part) => digest(path, 'kept'),
};

export function factsIn(record = ''): string[] {
  return record.match(new RegExp(`.{${DIGEST_LENGTH}}`, 'g')) ?? [];
}

export function isStartingValue({ path, value }: Part, startingValues: readonly string[]): boolean {
  return typeof value !== 'object' && startingValues.some((each) => isWithin(path, each));
}

/** A digest would let a reader of the annotation try guesses at a Secret's values. */
export function recordsValues(versionAndKind: string): boolean {
  return versionAndKind !== 'v1/Secret';
}

/**
 * Records which fields `desired` asks for, to give to the next `merge`. `startingValues` is that
 * merge's option, and `kept` the last one's result. Nothing in it depends on a Secret's values.
 */
export function recordFields(
  desired: object,
  { startingValues = [], kept = [] }: RecordOptions = {},
): string {
  const versionAndKind = versionAndKindOf(desired as JsonObject);
  const keptPaths = new Set(kept);
  const record: string[] = [];
  for (const part of allParts(rootPart(asStored(desired, {}, versionAndKind), versionAndKind))) {
    if (IDENTITY.has(part.path)) continue;
    record.push(facts.asked(part));
    if (Array.isArray(part.value) && !part.exact && !partsOf(part)) record.push(facts.shape(part));
    if (keptPaths.has(part.path)) record.push(facts.kept(part));
    if (recordsValues(versionAndKind) && isStartingValue(part, startingValues))
      record.push(facts.value(part));
  }
  return record.slice(0, MOST_DIGESTS).join('');
}

interface RecordOptions {
  readonly startingValues?: readonly string[] | undefined;
  readonly kept?: readonly string[] | undefined;
}
