import { keyOf } from '@olm-ts/api';
import { dependsOnConverter } from './conversion.ts';
import { isConvertedBy, type CrdOwner } from './owner.ts';
import { crdStateOf, waitsFor, withState, type PendingChange } from './state.ts';
import * as v from './versions.ts';

// What happens to a CRD after its plan: the operator comes up, leaves, or returns.

/** Moves storage. With `seals`, the former version takes no write that the move might empty. */
export function withStorage(crd: v.Crd, storage: string, seals: boolean): v.Crd {
  const moved = v.mapVersions(crd, (version) => {
    if (version.name === storage) return { ...v.writable(version), storage: true };
    return { ...(version.storage && seals ? v.readOnly(version) : version), storage: false };
  });
  const { pending } = crdStateOf(crd);
  if (!pending?.startsConversion || v.storageOf(crd) === storage) return moved;
  return withState(moved, { pending: { ...pending, startsConversion: undefined } });
}

/** Opens the former storage version again, unless it has more fields than the new one has room for. */
export function withoutSeal(crd: v.Crd, former: string): v.Crd {
  const room = v.countFields(v.versionOf(crd, v.storageOf(crd)));
  return v.mapVersions(crd, (version) =>
    version.name === former && v.countFields(version) <= room ? v.writable(version) : version,
  );
}

/** Serves the versions that objects have to leave, since only there can a loss be seen. */
export function withReopened(crd: v.Crd): v.Crd {
  const closed = v
    .storedVersionsOf(crd)
    .filter((name) => name !== v.storageOf(crd) && v.versionOf(crd, name)?.served === false);
  if (!v.hasWebhook(crd) || closed.length === 0) return crd;
  const { reopened = [] } = crdStateOf(crd);
  const served = v.mapVersions(crd, (it) =>
    closed.includes(it.name) ? { ...it, served: true } : it,
  );
  return withState(served, { reopened: [...new Set([...reopened, ...closed])] });
}

/** Undoes `withReopened`. */
export function withoutReopened(crd: v.Crd): v.Crd {
  const { reopened } = crdStateOf(crd);
  if (!reopened) return crd;
  const closed = v.mapVersions(crd, (it) =>
    reopened.includes(it.name) ? { ...it, served: false } : it,
  );
  return withState(closed, { reopened: undefined });
}

/** Closes every version to writes. */
export const withoutWrites = (crd: v.Crd) => v.mapVersions(crd, v.readOnly);

/** Opens every read-only version. */
export const withWritableVersions = (crd: v.Crd) => v.mapVersions(crd, v.writable);

/** The part of a pending change that `owner` can make, now that it runs. */
export function dueChange(crd: v.Crd, owner: CrdOwner | undefined, others: readonly CrdOwner[]) {
  const { pending, definedBy } = crdStateOf(crd);
  if (!pending || (owner && !waitsFor(crd, owner))) return undefined;
  const hasMovedOn = (namespace: string) =>
    namespace === owner?.namespace ||
    others.some(
      (each) =>
        each.namespace === namespace && each.name === definedBy?.name && !waitsFor(crd, each),
    );
  const used = others.flatMap(({ namespace, uses }) => (hasMovedOn(namespace) ? [] : uses));
  const isFree = (name: string) => !used.includes(name);
  return { ...pending, drop: pending.drop.filter(isFree), unserve: pending.unserve.filter(isFree) };
}

/** Whether `due` may only be made if every object survives the move to its storage version. */
export function needsMigration(crd: v.Crd, due: PendingChange): boolean {
  const former = v.storedVersionsOf(crd).filter((name) => name !== due.storage);
  // A converter need not know the fields that were kept behind its back.
  const { keptFields = {} } = crdStateOf(crd);
  const hasKept = (name: string) => v.hasWebhook(crd) && name in keptFields;
  const moves = v.storageOf(crd) !== due.storage || crd.spec.versions.some(v.isReadOnly);
  const goes = (name: string) =>
    due.drop.includes(name) || (v.hasWebhook(crd) && due.unserve.includes(name));
  return former.some((name) => goes(name) || (moves && hasKept(name)));
}

/** The versions that a converter has to prove itself on before `due` is made. */
export function versionsToProbe(crd: v.Crd, due: PendingChange): string[] {
  if (!v.hasWebhook(crd) || due.endsConversion) return [];
  const isNew = (version: v.CrdVersion) =>
    version.name === due.storage ? !version.storage : v.isReadOnly(version);
  return v.namesOf(v.servedOf(crd).filter(isNew)).filter((name) => !due.drop.includes(name));
}

/** The CRD once `due` is made. Its objects have left the versions that go. */
export function afterChange(crd: v.Crd, due: PendingChange, owner: CrdOwner | undefined): v.Crd {
  const { pending = due } = crdStateOf(crd);
  const rest = {
    storage: pending.storage,
    waitingFor: pending.waitingFor.filter((key) => !owner || key !== keyOf(owner)),
    drop: pending.drop.filter((name) => !due.drop.includes(name)),
    unserve: pending.unserve.filter((name) => !due.unserve.includes(name)),
  };
  const versions = crd.spec.versions
    .filter(({ name }) => !due.drop.includes(name))
    .map((each) => ({
      ...v.writable(each),
      served: each.served && !due.unserve.includes(each.name),
    }));
  const conversion = due.endsConversion ? v.NO_CONVERSION : crd.spec.conversion;
  const isLeft = rest.waitingFor.length + rest.drop.length + rest.unserve.length > 0;
  return withState(
    { ...crd, spec: { ...crd.spec, versions, conversion } },
    { pending: isLeft ? rest : undefined, obstacle: undefined },
  );
}

/** Where the objects go when `leaving` takes the converter with it. Undefined if it does not. */
export function storageOnLeaving(crd: v.Crd, leaving: CrdOwner, remaining: readonly CrdOwner[]) {
  const isInherited = remaining.some(
    ({ converter, namespace }) => converter && namespace === leaving.namespace,
  );
  if (!isConvertedBy(crd, leaving) || isInherited) return undefined;
  const used = remaining.flatMap(({ uses }) => uses).filter((name) => v.versionOf(crd, name));
  const storage = v.storageOf(crd);
  return used.includes(storage) ? storage : (used[0] ?? storage);
}

/**
 * The CRD without its converter. Objects that could not be moved are shown whole, but read-only,
 * so that they can be listed and deleted and yet are never stored under the wrong version.
 */
export function withoutConverter(crd: v.Crd, remaining: readonly CrdOwner[]): v.Crd {
  const storage = v.storageOf(crd);
  const stored = crd.spec.versions.filter(({ name }) => v.storedVersionsOf(crd).includes(name));
  const isStranded = dependsOnConverter(crd) && v.differ(stored.map(v.writable));
  const isHarmless = (version: v.CrdVersion) =>
    remaining.some(({ uses }) => uses.includes(version.name)) &&
    (!dependsOnConverter(crd) || !v.differ([version, ...stored].map(v.writable)));
  const alone = v.mapVersions(crd, (version) => {
    if (version.name !== storage)
      return { ...version, served: version.served && isHarmless(version) };
    return { ...(isStranded ? v.readOnly(v.widened(version, stored)) : version), served: true };
  });
  const withdrawn = v.namesOf(v.servedOf(crd)).filter((name) => !v.versionOf(alone, name)?.served);
  const released = { ...alone, spec: { ...alone.spec, conversion: v.NO_CONVERSION } };
  return withState(released, { withdrawn, obstacle: undefined });
}

/** Undoes the read-only versions of an upgrade that `leaving` will never finish. */
export function withoutUnfinishedChange(
  crd: v.Crd,
  leaving: CrdOwner,
  remaining: readonly CrdOwner[],
) {
  if (!waitsFor(crd, leaving) || !remaining.some(({ converter }) => converter)) return crd;
  const used = remaining.flatMap(({ uses }) => uses);
  const restored = v.mapVersions(crd, (version) => {
    if (!v.isReadOnly(version)) return version;
    return used.includes(version.name) ? v.writable(version) : { ...version, served: false };
  });
  return withState(restored, { pending: undefined, obstacle: undefined });
}

/** The CRD for an operator that is back without a plan, as after a restore. */
export function withConverter(crd: v.Crd, { converter }: CrdOwner): v.Crd {
  const { withdrawn } = crdStateOf(crd);
  if (!withdrawn || !converter) return crd;
  const served = v.mapVersions(crd, (version) => ({
    ...(version.storage ? v.writable(version) : version),
    served: version.served || withdrawn.includes(version.name),
  }));
  const conversion = v.hasWebhook(crd) ? crd.spec.conversion : converter;
  return withState({ ...served, spec: { ...served.spec, conversion } }, { withdrawn: undefined });
}
