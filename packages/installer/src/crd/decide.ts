import { keyOf, type CustomResourceDefinition } from '@olm-ts/api';
import { chooseConversion, dependsOnConverter, migrationBefore } from './conversion.ts';
import type { CrdDecision, CrdRefusal, CrdWrite, StoredFacts } from './decision.ts';
import { keepStoredFields, keptInAllVersions } from './keep.ts';
import { isNewer, type CrdOwner } from './owner.ts';
import { placeCrd } from './placement.ts';
import { inUse, newerOwner, shareCrd } from './share.ts';
import { crdStateOf, withState, type PendingChange } from './state.ts';
import { misfitRefusal } from './survey.ts';
import * as v from './versions.ts';

type Crd = CustomResourceDefinition;
type Change = CrdWrite & { readonly live: Crd };

const NOTHING = { refusals: [], warnings: [], readings: [] };
const definitionBy = (owner: CrdOwner | undefined) =>
  owner && { name: owner.name, version: owner.version };
const neighboursOf = ({ owner, others }: CrdWrite) =>
  others.filter(({ namespace }) => namespace !== owner?.namespace);
const isRollback = ({ owner, others }: CrdWrite) =>
  others.some((other) => other.namespace === owner?.namespace && isNewer(other, owner));

/**
 * Decides a write to a CRD, such that no stored value and no other install is harmed by it. Call it
 * without `facts` first, and again with what its `readings` found.
 */
export function decideCrdWrite(write: CrdWrite, facts: StoredFacts = {}): CrdDecision {
  const { live, wanted, owner } = write;
  if (!live) {
    const conversion = owner?.converter ?? wanted.spec.conversion;
    const crd = placeCrd(write, { ...wanted.spec, conversion });
    return { ...NOTHING, crd: withState(crd, { definedBy: definitionBy(owner) }) };
  }
  const refusals = identityRefusals(live, wanted);
  if (refusals.length > 0) return { ...NOTHING, crd: live, refusals };

  const newer = owner && newerOwner(live, wanted, owner, neighboursOf(write));
  if (!newer) return replace({ ...write, live }, facts);
  const shared = shareCrd(live, wanted, owner, newer);
  const untouched = { ...wanted, metadata: { name: wanted.metadata.name } };
  const crd = placeCrd({ ...write, live: shared.crd, wanted: untouched }, shared.crd.spec);
  return { ...shared, crd };
}

function identityRefusals(live: Crd, wanted: Crd): CrdRefusal[] {
  const { name, deletionTimestamp } = live.metadata;
  if (deletionTimestamp) {
    const message = `CustomResourceDefinition ${name} is being deleted`;
    const remedy = `It can be installed again once it has gone. If that lasts, look for finalizers in "kubectl get ${name} -A -o yaml".`;
    return [{ reason: 'CrdTerminating', message, remedy }];
  }
  return [
    ['scope', live.spec.scope, wanted.spec.scope],
    ['kind', live.spec.names.kind, wanted.spec.names.kind],
  ]
    .filter(([, from, to]) => from !== to)
    .map(([field, from, to]) => ({
      reason: 'UnsafeCrdChange',
      message: `the ${field} of CustomResourceDefinition ${name} cannot change from ${from} to ${to}`,
      remedy: 'Choose another version, or save its objects and delete the CRD first.',
    }));
}

/** The wanted definition, as far as it can be had before the incoming operator runs. */
function replace(change: Change, facts: StoredFacts): CrdDecision {
  const { live, wanted, owner, others } = change;
  const state = crdStateOf(live);
  const { during, converts } = chooseConversion(live, wanted, owner, others);
  const relabels = during.strategy === 'None';
  const stored = v.storedVersionsOf(live);
  const storage = v.storageOf(converts ? live : wanted);
  const neighbours = neighboursOf(change);
  // A version that only a converter made sense of cannot be served without one.
  const canServeOld = others.length > 0 && (!relabels || !v.hasWebhook(live));
  const isInService = (version: v.CrdVersion | undefined) =>
    !!version?.served && (canServeOld || (version.storage && others.length > 0));
  const mayDrop = others.every(({ name }) => name === state.definedBy?.name);

  const ownKeepings = wanted.spec.versions.map((version) => {
    const old = v.versionOf(live, version.name);
    // Relabelled objects bring the fields of the version that they were stored in.
    const inherited = live.spec.versions.filter(
      ({ name }) =>
        !converts &&
        name !== version.name &&
        stored.includes(name) &&
        !(dependsOnConverter(live) && old) &&
        (!old || !v.versionOf(wanted, name) || (version.storage && !old.storage)),
    );
    const sources = [...(old ? [old] : []), ...inherited];
    return keepStoredFields(live, version, sources, { held: facts.held, mayDrop });
  });

  const keepings = converts ? keptInAllVersions(ownKeepings) : ownKeepings;

  const incoming = keepings.map(({ version }) => {
    const old = v.versionOf(live, version.name);
    const isUnknown = old ? v.isReadOnly(old) && !old.storage : true;
    const staged = {
      ...version,
      served: version.served || isInService(old),
      ...(neighbours.length > 0 &&
        old?.subresources && { subresources: { ...old.subresources, ...version.subresources } }),
    };
    // The outgoing pods still answer for the Service, and have never heard of a new version.
    return isUnknown && converts && v.hasWebhook(live) && others.some(({ converter }) => converter)
      ? v.readOnly(staged)
      : staged;
  });
  const outgoing = live.spec.versions
    .filter(({ name }) => !v.versionOf(wanted, name))
    .filter((old) => stored.includes(old.name) || isInService(old))
    .map((old) => {
      if (relabels)
        return v.widened(
          v.writable(old),
          incoming.filter((each) => each.storage),
        );
      // An earlier release's converter has never heard of a later version.
      return isRollback(change) && old.name !== storage ? v.readOnly(old) : old;
    });
  const versions = [...incoming, ...outgoing].map((version) =>
    version.name === storage
      ? { ...v.writable(version), storage: true }
      : { ...version, storage: false },
  );

  const pending = pendingChange(change, {
    storage: v.storageOf(wanted),
    drop: v.namesOf(outgoing),
    unserve: v.namesOf(
      incoming.filter(({ name, served }) => served && !v.versionOf(wanted, name)?.served),
    ),
    startsConversion: (converts && !state.withdrawn && !dependsOnConverter(live)) || undefined,
    endsConversion: (!converts && !relabels) || undefined,
  });
  const isDone =
    pending.storage === storage &&
    pending.drop.length + pending.unserve.length === 0 &&
    !pending.endsConversion &&
    !versions.some(v.isReadOnly) &&
    !(converts && (stored.length > 1 || (pending.startsConversion && versions.length > 1)));
  const keeping = keepings.filter(({ kept }) => kept.length > 0);
  const keptFields = Object.fromEntries(keeping.map(({ version, kept }) => [version.name, kept]));
  const crd = withState(placeCrd(change, { ...wanted.spec, versions, conversion: during }), {
    definedBy: definitionBy(owner),
    keptFields: keeping.length > 0 ? keptFields : undefined,
    pending: isDone ? undefined : pending,
    obstacle: undefined,
    withdrawn: undefined,
  });

  const lacksConverter = converterRefusals(change, converts);
  const misfit = facts.misfit && misfitRefusal(live, facts.misfit);
  // As upstream has it: the new converter may well make the objects fit.
  const isTolerated = converts && !isRollback(change);
  return {
    crd,
    migrateFirst: migrationBefore(live, wanted, converts),
    dropsKeptFields: keepings.some(({ dropsKeptFields }) => dropsKeptFields),
    readings: keepings.flatMap(({ readings }) => readings),
    needsCount: lacksConverter.length > 0,
    warnings: misfit && isTolerated ? [misfit.message] : [],
    refusals: [
      ...neighbourRefusals(change, converts),
      ...(facts.hasObjects ? lacksConverter : []),
      ...(misfit && !isTolerated ? [misfit] : []),
      ...(facts.pruned && !misfit ? [misfitRefusal(live, facts.pruned)] : []),
    ],
  };
}

/** Installs of one release wait together, so that the last to run drops what the others left. */
function pendingChange(
  { live, owner }: Change,
  steps: Omit<PendingChange, 'waitingFor'>,
): PendingChange {
  const { definedBy, pending } = crdStateOf(live);
  const peers = definedBy?.name === owner?.name ? (pending?.waitingFor ?? []) : [];
  return { waitingFor: [...new Set([...peers, ...(owner ? [keyOf(owner)] : [])])], ...steps };
}

function neighbourRefusals(change: Change, converts: boolean): CrdRefusal[] {
  const { live, wanted, owner } = change;
  return neighboursOf(change).flatMap((other) => {
    if (other.converter && owner?.converter)
      return inUse(live, other, 'this install would redirect its conversion');
    const lost = other.uses.find((name) => !v.versionOf(wanted, name)?.served);
    return lost && !converts && dependsOnConverter(live)
      ? inUse(live, other, `${lost} cannot be served to it without a converter`)
      : [];
  });
}

/** Objects that a converter has shaped cannot just be relabelled. */
function converterRefusals({ live, wanted }: Change, converts: boolean): CrdRefusal[] {
  const { withdrawn } = crdStateOf(live);
  if (converts || !(withdrawn ?? dependsOnConverter(live))) return [];
  const unconverted = withdrawn ? v.storedVersionsOf(live) : [];
  const others = live.spec.versions.filter(
    ({ name }) => unconverted.includes(name) && !v.versionOf(wanted, name)?.storage,
  );
  const versions = [
    ...wanted.spec.versions.filter((each) => each.served || each.storage),
    ...others,
  ];
  if (!v.differ(versions.map(v.writable))) return [];
  const names = [...new Set(v.namesOf(versions))].join(' and ');
  return [
    {
      reason: 'UnsafeCrdChange',
      message: `risk of data loss updating "${live.metadata.name}": its objects need a converter between ${names}, and this version has none`,
      remedy: withdrawn
        ? 'Install a version with the conversion webhook first, and go to this one from there.'
        : 'Choose a version that has the conversion webhook, or that serves only one of them.',
    },
  ];
}
