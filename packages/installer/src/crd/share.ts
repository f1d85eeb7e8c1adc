import { isRecord, keyOf } from '@olm-ts/api';
import { fieldPath, type Schema } from '../crd-safety/schema-walk.ts';
import type { CrdChange, CrdDecision, Refusal } from './decision.ts';
import { isNewer, isSameOperator, type CrdOwner } from './owner.ts';
import { neighboursOf } from './stage.ts';
import { crdStateOf, withState } from './state.ts';
import * as v from './versions.ts';

export function inUse(live: v.Crd, by: CrdOwner, cause: string): Refusal {
  if (!by.namespace) {
    return {
      reason: 'CrdInUse',
      message: `CustomResourceDefinition ${live.metadata.name} was defined by ${by.name}, and ${cause}`,
      remedy: `Install ${by.name} or a later version.`,
    };
  }
  return {
    reason: 'CrdInUse',
    message: `CustomResourceDefinition ${live.metadata.name} is also owned by ${keyOf(by)}, and ${cause}`,
    remedy: `Install the same version as in namespace ${by.namespace}, or uninstall that one first.`,
  };
}

function lacksAnythingOf(crd: v.Crd, other: v.Crd): boolean {
  return v.servedOf(other).some((version) => {
    const own = v.versionOf(crd, version.name);
    return !own || v.fieldsMissingFrom(own, version).length > 0;
  });
}

/** The install elsewhere whose definition `wanted` would take a step back. */
export function newerOwner(change: CrdChange, owner: CrdOwner) {
  const { live, wanted } = change;
  // The versions of two operators say nothing of each other, so their definitions are compared.
  return neighboursOf(change).find((other) =>
    isSameOperator(other, owner)
      ? isNewer(other, owner)
      : lacksAnythingOf(wanted, live) && !lacksAnythingOf(live, wanted),
  );
}

/** Why what an operator writes by the `older` schema could never pass the `live` one. */
function* clashes(live: Schema, older: Schema, path: string): Generator<string> {
  if (live.type && older.type && live.type !== older.type) {
    const isWider = live.type === 'number' && older.type === 'integer';
    if (!isWider) yield `${path} is now of type ${live.type}, not ${older.type}`;
    return;
  }
  for (const [name, field] of Object.entries<Schema>(live.properties ?? {})) {
    const known = older.properties?.[name];
    if (known) yield* clashes(field, known, fieldPath(path, name));
    else if (older.properties && live.required?.includes(name) && field.default === undefined)
      yield `${fieldPath(path, name)} is now required`;
  }
  for (const key of ['items', 'additionalProperties'] as const) {
    const [now, before] = [live[key], older[key]];
    if (isRecord(now) && isRecord(before)) yield* clashes(now, before, `${path}[*]`);
  }
}

function whyUnfit(live: v.Crd, older: v.CrdVersion, isUsed: boolean): string | undefined {
  const version = v.versionOf(live, older.name);
  if (!version?.served) return isUsed ? `no longer serves ${older.name}` : undefined;
  if (older.subresources?.status && !version.subresources?.status)
    return `${older.name} no longer has a status subresource`;
  const [clash] = clashes(v.schemaOf(version), v.schemaOf(older), '');
  if (clash) return `in ${older.name}, ${clash}`;
  const [missing] = v.hasWebhook(live) ? v.fieldsMissingFrom(version, older) : [];
  return missing && `its converter no longer knows ${missing} of ${older.name}`;
}

/** The live definition stays for a newer install, and only gains the fields that it would prune. */
export function shareCrd(
  live: v.Crd,
  wanted: v.Crd,
  owner: CrdOwner,
  newer: CrdOwner,
): CrdDecision {
  const served = v.servedOf(wanted);
  const causes = served.flatMap(
    (each) => whyUnfit(live, each, owner.uses.length === 0 || owner.uses.includes(each.name)) ?? [],
  );
  if (owner.converter) causes.push('this install would redirect its conversion');
  const keptFields = { ...crdStateOf(live).keptFields };
  const crd = v.mapVersions(live, (version) => {
    const isStore = version.storage && !v.hasWebhook(live);
    const sources = served.filter(({ name }) => isStore || name === version.name);
    const added = sources.flatMap((source) => v.fieldsMissingFrom(version, source));
    if (added.length === 0) return version;
    keptFields[version.name] = [...new Set([...(keptFields[version.name] ?? []), ...added])];
    return v.widened(version, sources);
  });
  return {
    crd: Object.keys(keptFields).length > 0 ? withState(crd, { keptFields }) : crd,
    staysFor: newer,
    refusals: causes.map((cause) => inUse(live, newer, cause)),
    warnings: [],
    readings: [],
  };
}
