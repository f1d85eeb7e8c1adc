import { contentHash } from '@olm-ts/naming';
import { keepDroppedFields } from '../crd-safety/kept-fields.ts';
import { loosened } from '../crd-safety/loosening.ts';
import { dependsOnConverter, type ConversionChoice } from './conversion.ts';
import type { CrdChange, CrdWrite, Reading, StoredFacts } from './decision.ts';
import { isNewer } from './owner.ts';
import { withSharedFields } from './shared-fields.ts';
import { crdStateOf } from './state.ts';
import { withoutSeal } from './transitions.ts';
import * as v from './versions.ts';

interface Keeping {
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
function keepStoredFields(
  live: v.Crd,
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
function keptInAllVersions(keepings: readonly Keeping[]): Keeping[] {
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

/** The installs in other namespaces, which stay. */
export const neighboursOf = ({ owner, others }: CrdWrite) =>
  others.filter(({ namespace }) => namespace !== owner?.namespace);

export const isRollback = ({ owner, others }: CrdWrite) =>
  others.some((other) => other.namespace === owner?.namespace && isNewer(other, owner));

/** Each wanted version, with the fields that it has to keep. */
export function keepInVersions(
  { live, wanted, others }: CrdChange,
  { converts }: ConversionChoice,
  { held }: StoredFacts,
): Keeping[] {
  const { definedBy } = crdStateOf(live);
  const mayDrop = others.every(({ name }) => name === definedBy?.name);
  const stored = live.spec.versions.filter(({ name }) => v.storedVersionsOf(live).includes(name));
  const { crd: widened, shared } = converts ? { crd: wanted } : withSharedFields(wanted);
  const keepings = widened.spec.versions.map((version) => {
    const old = v.versionOf(live, version.name);
    const isConverted = converts || (old && dependsOnConverter(live));
    const gainsObjects = !old || (version.storage && !old.storage);
    // Relabelled objects bring the fields of the version that they were stored in.
    const relabelled = stored.filter(
      (each) => !isConverted && each !== old && (gainsObjects || !v.versionOf(wanted, each.name)),
    );
    const sources = old ? [old, ...relabelled] : relabelled;
    const keeping = keepStoredFields(live, version, sources, { held, mayDrop });
    return { ...keeping, kept: [...(shared?.[version.name] ?? []), ...keeping.kept] };
  });
  return converts ? keptInAllVersions(keepings) : keepings;
}

/** Whether another namespace runs something else by this CRD, and is not on its way to this release. */
function hasNeighbourBehind(change: CrdChange): boolean {
  const neighbours = neighboursOf(change);
  const alongside = neighbours.filter(({ name }) => name === change.owner?.name);
  return neighbours.some(({ namespace }) => !alongside.some((it) => it.namespace === namespace));
}

/** The versions that a CRD has while the outgoing operator still runs. */
export function stageVersions(
  change: CrdChange,
  { during, converts }: ConversionChoice,
  keepings: readonly Keeping[],
): v.CrdVersion[] {
  const { live, wanted, others } = change;
  const relabels = during.strategy === 'None';
  const stored = v.storedVersionsOf(live);
  const storage = v.storageOf(converts ? live : wanted);
  // A version that only a converter made sense of cannot be served without one.
  const isInService = (old: v.CrdVersion | undefined) =>
    !!old?.served && others.length > 0 && (old.storage || !relabels || !v.hasWebhook(live));
  // Its objects are checked in the version that they are stored in, before they move.
  const isToBeChecked = ({ name }: v.CrdVersion) =>
    converts && stored.includes(name) && !!crdStateOf(live).withdrawn?.includes(name);
  const hasOldConverter = v.hasWebhook(live) && others.some(({ converter }) => converter);
  const mayTighten = !hasNeighbourBehind(change);

  const incoming = keepings.map(({ version: shipped }) => {
    const old = v.versionOf(live, shipped.name);
    const version =
      old && !mayTighten
        ? v.withSchema(shipped, loosened(v.schemaOf(v.writable(old)), v.schemaOf(shipped)))
        : shipped;
    const shared = neighboursOf(change).length > 0 ? old?.subresources : undefined;
    const staged = {
      ...version,
      served: version.served || isInService(old) || isToBeChecked(version),
      ...(shared && { subresources: { ...shared, ...version.subresources } }),
    };
    // The outgoing pods still answer for the Service, and have never heard of a new version.
    const isUnknown = converts && hasOldConverter && (!old || v.isReadOnly(old));
    return isUnknown ? v.readOnly(staged) : staged;
  });
  const newStorage = incoming.filter((version) => version.storage);
  const outgoing = live.spec.versions
    .filter(({ name }) => !v.versionOf(wanted, name))
    .filter((old) => stored.includes(old.name) || isInService(old))
    .map((old) => {
      if (isToBeChecked(old)) return { ...old, served: true };
      if (relabels) return v.widened(v.writable(old), newStorage);
      // An earlier release's converter has never heard of a later version.
      if (converts && isRollback(change)) return v.readOnly(old);
      // A migration that was cut short has left its seal on a version that the operator still uses.
      const isSealed =
        !stored.includes(old.name) && others.every((it) => it.uses.includes(old.name));
      return (isSealed ? v.versionOf(withoutSeal(live, old.name), old.name) : undefined) ?? old;
    });
  return [...incoming, ...outgoing].map((version) =>
    version.name === storage
      ? { ...v.writable(version), storage: true }
      : { ...version, storage: false },
  );
}
