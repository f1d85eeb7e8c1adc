import { isRecord } from '@olm-ts/api';
import { createKeywordCheck } from './keywords.ts';
import { fieldSchema, placesIn, type Place, type Schema, type Violation } from './schema-walk.ts';

/** Defaults can multiply, while no object that the API server stores has nearly this many. */
const MAX_PLACES = 500_000;

const isUnset = (value: unknown, schema: Schema) =>
  value === undefined || (value === null && !schema.nullable);

/** What the API server does to a stored object before it validates it. */
function applyDefaults({ value, schema }: Place): void {
  const { items, properties = {} } = schema;
  if (Array.isArray(value) && isRecord(items)) {
    for (const [index, item] of value.entries())
      if (isUnset(item, items)) value[index] = structuredClone(items.default ?? null);
  }
  if (!isRecord(value)) return;
  for (const name of new Set([...Object.keys(value), ...Object.keys(properties)])) {
    const field = fieldSchema(schema, name);
    if (!field || !isUnset(Object.hasOwn(value, name) ? value[name] : undefined, field)) continue;
    if (field.default == null) delete value[name];
    else if (name !== '__proto__') value[name] = structuredClone(field.default);
  }
}

const identity = ({ about, check }: Violation) => JSON.stringify([about, check]);

/**
 * A violation is old if the live schema fails the same check on that value, whatever its limit or
 * message. So is one that stands in for a check that is gone, as a rule may for a pattern.
 */
function newViolations(before: Violation[], after: Violation[]): Violation[] {
  const [old, current] = [new Set(before.map(identity)), new Set(after.map(identity))];
  const replaced = new Map<string, number>();
  for (const violation of before) {
    const { about } = violation;
    if (!current.has(identity(violation))) replaced.set(about, (replaced.get(about) ?? 0) + 1);
  }
  return after.filter((violation) => {
    if (old.has(identity(violation))) return false;
    const left = replaced.get(violation.about) ?? 0;
    replaced.set(violation.about, left - 1);
    return left <= 0;
  });
}

/**
 * Gives a function that lists what the API server would newly reject in an object that was read
 * under the live schema. Import this file on first use: it loads Ajv.
 */
export function createMisfitCheck(live: Schema, next: Schema) {
  const brokenKeywords = createKeywordCheck();

  async function violationsOf(resource: object, root: Schema): Promise<Violation[]> {
    const places = [];
    for (const place of placesIn(structuredClone(resource), root)) {
      applyDefaults(place);
      if (places.push(place) <= MAX_PLACES) continue;
      const message = `its defaults add up to over ${MAX_PLACES} values`;
      return [{ path: '', about: '', check: 'size', message }];
    }
    const found = [places.flatMap(brokenKeywords)];
    for (const place of places) {
      if (!place.schema['x-kubernetes-validations']) continue;
      found.push(await (await import('./validation-rules.ts')).brokenRules(place));
    }
    return found.flat();
  }

  return async (resource: object): Promise<string[]> => {
    const after = await violationsOf(resource, next);
    if (after.length === 0) return [];
    return newViolations(await violationsOf(resource, live), after).map(
      ({ path, message }) => `${path || 'the object'}: ${message}`,
    );
  };
}
