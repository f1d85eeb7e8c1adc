import { keyOf } from '@olm-ts/api';
import {
  chooseConversion,
  dependsOnConverter,
  migrationBefore,
  type ConversionChoice,
} from './conversion.ts';
import type { CrdChange, CrdDecision, Refusal, CrdWrite, StoredFacts } from './decision.ts';
import { isOwnCrd, laterDefiner, mayBorrowRights, placeCrd } from './origin.ts';
import type { CrdOwner } from './owner.ts';
import { inUse, newerOwner, shareCrd } from './share.ts';
import { withSharedFields } from './shared-fields.ts';
import { isRollback, keepInVersions, neighboursOf, stageVersions } from './stage.ts';
import { crdStateOf, withState, type CrdOrigin, type PendingChange } from './state.ts';
import { misfitRefusal } from './survey.ts';
import { withoutReopened } from './transitions.ts';
import * as v from './versions.ts';

const NOTHING = { refusals: [], warnings: [], readings: [] };
const definitionBy = (owner: CrdOwner | undefined) =>
  owner && !owner.isAddedTo ? { name: owner.name, version: owner.version } : undefined;

/**
 * Decides a write to a CRD, such that no stored value and no other install is harmed by it. Call it
 * without `facts` first, and again with what its `readings` found.
 */
export function decideCrdWrite(write: CrdWrite, facts: StoredFacts = {}): CrdDecision {
  const { live, owner, claim } = write;
  const decision = decideDefinition(write, facts);
  if (!claim) return decision;
  const { origin, isScoped } = claim;
  const from = (next: CrdOrigin) => ({
    ...decision,
    crd: withState(decision.crd, { origin: next }),
  });
  if (!live) return from(origin);
  // The namespace that supplied a definition loses its say once an outsider depends on it.
  const isLocal = crdStateOf(live).origin?.namespace !== undefined;
  const isOutsider = isLocal && !isOwnCrd(live, owner, origin) && (!isScoped || !!origin.package);
  if (isScoped && !mayBorrowRights(live, decision.crd, owner, origin)) {
    const used = isOutsider ? withState(live, { origin: {} }) : undefined;
    return { ...(isOutsider ? from({}) : decision), needsOwnRights: true, ifOnlyUsed: used };
  }
  if (!decision.staysFor) return from(origin);
  return isOutsider ? from({}) : decision;
}

function decideDefinition(write: CrdWrite, facts: StoredFacts): CrdDecision {
  const { live, wanted, owner, claim } = write;
  if (!live) {
    const conversion = owner?.converter ?? wanted.spec.conversion;
    const converts = conversion?.strategy === 'Webhook';
    const { crd: widened, shared = {} } = converts ? { crd: wanted } : withSharedFields(wanted);
    const crd = placeCrd(write, { ...widened.spec, conversion });
    const keptFields = Object.keys(shared).length > 0 ? shared : undefined;
    return { ...NOTHING, crd: withState(crd, { definedBy: definitionBy(owner), keptFields }) };
  }
  const refusals = identityRefusals(live, wanted);
  if (refusals.length > 0) return { ...NOTHING, crd: live, refusals };

  // A tenant may take a global operator's CRD forwards, but never back.
  const mayGoBack = !claim?.isScoped || !claim.origin.package;
  // A migration that was cut short may have left a version served that nobody asks for.
  const change = { ...write, live: withoutReopened(live) };
  const newer =
    owner && (newerOwner(change, owner) ?? (mayGoBack ? undefined : laterDefiner(live, owner)));
  if (!newer) return replace(change, facts);
  const shared = shareCrd(change.live, wanted, owner, newer);
  const untouched = { ...wanted, metadata: { name: wanted.metadata.name } };
  const crd = placeCrd({ ...write, live: shared.crd, wanted: untouched }, shared.crd.spec);
  return { ...shared, crd };
}

function identityRefusals(live: v.Crd, wanted: v.Crd): Refusal[] {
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
function replace(change: CrdChange, facts: StoredFacts): CrdDecision {
  const { live, wanted, owner } = change;
  const choice = chooseConversion(change);
  const { during, converts } = choice;
  const keepings = keepInVersions(change, choice, facts);
  const versions = stageVersions(change, choice, keepings);
  const keeping = keepings.filter(({ kept }) => kept.length > 0);
  const keptFields = Object.fromEntries(keeping.map(({ version, kept }) => [version.name, kept]));
  const crd = withState(placeCrd(change, { ...wanted.spec, versions, conversion: during }), {
    definedBy: definitionBy(owner),
    keptFields: keeping.length > 0 ? keptFields : undefined,
    pending: pendingChange(change, choice, versions),
    obstacle: undefined,
    withdrawn: undefined,
  });

  const lacksConverter = converterRefusals(change, converts);
  const misfit = facts.misfit && misfitRefusal(live, facts.misfit);
  // As upstream has it: the new converter may well make the objects fit.
  const isTolerated = owner?.toleratesMisfits || (converts && !isRollback(change));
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
      ...(converts ? relabelledRefusals(change, facts) : []),
      ...(misfit && !isTolerated ? [misfit] : []),
      ...(facts.pruned && (!misfit || owner?.toleratesMisfits)
        ? [misfitRefusal(live, facts.pruned)]
        : []),
    ],
  };
}

/** What separates the `staged` versions from the wanted ones, if anything does. */
function pendingChange(
  { live, wanted, owner }: CrdChange,
  { during, converts }: ConversionChoice,
  staged: readonly v.CrdVersion[],
): PendingChange | undefined {
  const { definedBy, pending, withdrawn } = crdStateOf(live);
  const storage = v.storageOf(wanted);
  const drop = v.namesOf(staged.filter(({ name }) => !v.versionOf(wanted, name)));
  const unserve = v.namesOf(
    staged.filter(({ name, served }) => served && v.versionOf(wanted, name)?.served === false),
  );
  const startsConversion = (converts && !withdrawn && !dependsOnConverter(live)) || undefined;
  const endsConversion = (!converts && during.strategy !== 'None') || undefined;
  const isLeft = [
    drop.length + unserve.length > 0,
    staged.some((each) => v.isReadOnly(each) || (each.storage && each.name !== storage)),
    converts && v.storedVersionsOf(live).length > 1,
    startsConversion && staged.length > 1,
    endsConversion,
  ].some(Boolean);
  if (!isLeft) return undefined;
  // Installs of one release wait together, so that the last to run drops what the others left.
  const peers = definedBy?.name === owner?.name ? (pending?.waitingFor ?? []) : [];
  const waitingFor = [...new Set([...peers, ...(owner ? [keyOf(owner)] : [])])];
  return { waitingFor, storage, drop, unserve, startsConversion, endsConversion };
}

function neighbourRefusals(change: CrdChange, converts: boolean): Refusal[] {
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
function converterRefusals({ live, wanted }: CrdChange, converts: boolean): Refusal[] {
  const { withdrawn } = crdStateOf(live);
  if (converts || !(withdrawn ?? v.hasWebhook(live))) return [];
  const storage = v.storageOf(wanted);
  const isMigrated = !withdrawn && migrationBefore(live, wanted, converts) === storage;
  const unconverted = live.spec.versions.filter(
    ({ name }) => !isMigrated && name !== storage && v.storedVersionsOf(live).includes(name),
  );
  // Before a first converter has taken over, the served versions did without one.
  const wasConverted = withdrawn ?? dependsOnConverter(live);
  const reachable = wanted.spec.versions.filter(
    (each) => each.storage || (wasConverted && each.served),
  );
  const versions = [...reachable, ...unconverted];
  if (!v.differ(versions.map(v.writable))) return [];
  const names = [...new Set(v.namesOf(versions))].join(' and ');
  return [
    {
      reason: 'UnsafeCrdChange',
      message: `risk of data loss updating "${live.metadata.name}": its objects need a converter between ${names}, and this version has none`,
      remedy:
        unconverted.length > 0
          ? 'Install a working version with the conversion webhook first, and go to this one from there.'
          : 'Choose a version that has the conversion webhook, or that serves only one of them.',
    },
  ];
}

/** A first converter would overwrite a value that relabelling left under another version's name. */
function relabelledRefusals({ live, wanted }: CrdChange, { held }: StoredFacts): Refusal[] {
  const { keptFields, withdrawn } = crdStateOf(live);
  const storage = v.versionOf(wanted, v.storageOf(live));
  if (!storage || withdrawn || v.hasWebhook(live)) return [];
  const isKeptAndHeld = (path: string) =>
    keptFields?.[storage.name]?.includes(path) && held?.[storage.name]?.includes(path);
  return v.servedOf(wanted).flatMap((home) =>
    v
      .fieldsMissingFrom(storage, home)
      .filter(isKeptAndHeld)
      .map((path) => ({
        reason: 'UnsafeCrdChange',
        message: `risk of data loss updating "${live.metadata.name}": objects that are stored as ${storage.name} hold ${path}, which this version's converter knows only in ${home.name}`,
        remedy: `Move that value to the field that ${storage.name} has for it, or choose a version without a converter.`,
      })),
  );
}
