import type { CustomResourceDefinition } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { keepDroppedFields } from '../crd-safety/kept-fields.ts';
import type { Reading, StoredFacts } from './decision.ts';
import { crdStateOf } from './state.ts';
import * as v from './versions.ts';

export interface Keeping {
  readonly version: v.CrdVersion;
  readonly kept: string[];
  readonly dropsKeptFields: boolean;
  readonly readings: Reading[];
}

/**
 * A wanted version, widened so that it prunes nothing that the `sources` store. A field is always
 * kept by the write that drops it, since the outgoing operator still runs. Only with `mayDrop` does
 * one that an earlier write kept go, if no object holds it.
 */
export function keepStoredFields(
  live: CustomResourceDefinition,
  wanted: v.CrdVersion,
  sources: readonly v.CrdVersion[],
  { held, mayDrop }: Pick<StoredFacts, 'held'> & { mayDrop: boolean },
): Keeping {
  const keptBefore = crdStateOf(live).keptFields?.[wanted.name] ?? [];
  const holds = held?.[wanted.name];
  // A CRD from before pruning may hold any field, whatever its schema says.
  const isLegacy = live.spec.preserveUnknownFields === true;
  const widest = v.schemaOf(v.widened(wanted, sources));
  const readings: Reading[] = [];
  const kept = new Set<string>();
  let schema = v.schemaOf(wanted);
  let dropsKeptFields = false;

  for (const source of sources) {
    const from = v.schemaOf(v.writable(source));
    if (!isLegacy && contentHash(from) === contentHash(schema)) continue;
    const isUnheld = (path: string) =>
      mayDrop && source.served && keptBefore.includes(path) && holds?.includes(path) === false;
    const dropped = keepDroppedFields(from, schema).kept;
    dropsKeptFields ||= dropped.some(isUnheld);
    const needed = new Set([...dropped.filter((path) => !isUnheld(path)), ...(holds ?? [])]);
    if (source.served) {
      const names = { readAs: source.name, version: wanted.name };
      readings.push({ ...names, live: from, wanted: schema, widened: widest });
    }
    const result = keepDroppedFields(from, schema, needed);
    result.kept.forEach((path) => kept.add(path));
    schema = result.schema;
  }
  return { version: v.withSchema(wanted, schema), kept: [...kept], dropsKeptFields, readings };
}

/** A converter can carry a kept field across only if the other versions have room for it. */
export function keptInAllVersions(keepings: readonly Keeping[]): Keeping[] {
  return keepings.map((own) =>
    keepings
      .filter((other) => other !== own && other.kept.length > 0)
      .reduce((keeping, other) => {
        const [from, to] = [v.schemaOf(other.version), v.schemaOf(keeping.version)];
        const { schema, kept } = keepDroppedFields(from, to, new Set(other.kept));
        const version = v.withSchema(keeping.version, schema);
        return { ...keeping, version, kept: [...keeping.kept, ...kept] };
      }, own),
  );
}
