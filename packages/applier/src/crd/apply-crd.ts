import { setTimeout as sleep } from 'node:timers/promises';
import { isSameJson } from '@olm-ts/controller-kit';
import {
  crdOwnerOf,
  decideCrdWrite,
  hasWebhook,
  isReadOnly,
  refusingDroppedFields,
  storageOf,
  surveyObjects,
  withoutSeal,
  type CrdClaim,
  type CrdDecision,
  type CrdOrigin,
  type CrdOwner,
  type Refusal,
  type StoredFacts,
  type Crd,
} from '@olm-ts/installer/crd';
import { satisfies } from '@olm-ts/kube';
import { isForeignCrd } from '@olm-ts/tenancy';
import type { Access, Owner, Writing } from '../objects.ts';
import {
  hasObjects,
  isUnreadable,
  pagesIn,
  readCrd,
  readOwners,
  untilUncontested,
  updateCrd,
} from './access.ts';
import { finishCrd } from './finish-crd.ts';
import {
  checkKnownLoss,
  checkRoundTrips,
  migrateStorage,
  MigrationError,
  probeConverter,
  SETTLE_MS,
} from './migrate-storage.ts';

export interface CrdPlan extends CrdDecision {
  readonly live: Crd | undefined;
}

class CrdRefusedError extends Error {
  override readonly name = 'CrdRefusedError';
  readonly retry = 'slowly';

  constructor(refusals: readonly Refusal[]) {
    super(refusals.map(({ message, remedy }) => `${message}. ${remedy}`).join(' '));
  }
}

async function readFacts(access: Access, live: Crd, draft: CrdDecision): Promise<StoredFacts> {
  try {
    const { readings, needsCount } = draft;
    const facts = await surveyObjects(readings, (version) => pagesIn(access, live, version));
    const any = needsCount && (await hasObjects(access, live, storageOf(live)));
    return { ...facts, hasObjects: any };
  } catch (error) {
    // A broken converter must not keep out the release that fixes it. Then every field is kept.
    if (hasWebhook(live) && isUnreadable(error)) return { hasObjects: true };
    throw error;
  }
}

async function decide(
  access: Access,
  wanted: Crd,
  owner: CrdOwner | undefined,
  claim?: CrdClaim,
): Promise<CrdPlan> {
  const live = await readCrd(access, wanted.metadata.name);
  const others = live ? await readOwners(access, live, owner) : [];
  const write = { live, wanted, owner, claim, others };
  const draft = decideCrdWrite(write);
  if (!live || (draft.readings.length === 0 && !draft.needsCount)) return { ...draft, live };
  return { ...decideCrdWrite(write, await readFacts(access, live, draft)), live };
}

function refusalOf(error: unknown): Refusal {
  if (!(error instanceof MigrationError)) throw error;
  const { message } = error;
  return { reason: 'UnsafeCrdChange', message, remedy: 'The running version stays.' };
}

/** What installing a CRD would do, and whether it would be refused. It only reads. */
export async function planCrd(
  access: Access,
  wanted: Crd,
  owner: CrdOwner | undefined,
): Promise<CrdPlan> {
  const plan = await decide(access, wanted, owner);
  const { live, migrateFirst: storage, refusals } = plan;
  if (!live || !storage || refusals.length > 0) return plan;
  try {
    await checkKnownLoss(access, live, storage);
    await probeConverter(access, live, storage);
    // A sealed version is a migration that was cut short, which only another try can undo.
    if (storageOf(live) === storage && !live.spec.versions.some(isReadOnly))
      await checkRoundTrips(access, live);
    return plan;
  } catch (error) {
    return { ...plan, refusals: [refusalOf(error)] };
  }
}

/** Writes a CRD as `decideCrdWrite` says. What has to wait for the operator is left to `finishCrd`. */
function applyCrd(access: Writing, wanted: Crd, owner: CrdOwner | undefined, origin: CrdOrigin) {
  const { client, installer, dryRun, onWarning, signal } = access;
  const claim = { origin, isScoped: installer !== client };
  const options = { dryRun, onWarning, signal };
  async function decideOrRefuse(): Promise<CrdPlan> {
    const plan = await decide(access, wanted, owner, claim);
    if (plan.refusals.length > 0) throw new CrdRefusedError(plan.refusals);
    return plan;
  }

  const needsOwnRights = (plan: CrdPlan) =>
    claim.isScoped &&
    (plan.needsOwnRights === true || isForeignCrd(wanted.metadata.name, plan.live));
  const authorOf = (plan: CrdPlan) => ({
    client: needsOwnRights(plan) ? installer : client,
    signal,
  });

  async function attempt() {
    let plan = await decideOrRefuse();
    const definition = { ...plan.crd, metadata: { name: wanted.metadata.name } };
    // Using another's CRD leaves no record, so a claimed version cannot hold back its true owners.
    if (plan.live && needsOwnRights(plan) && satisfies(definition, plan.live)) {
      if (plan.ifOnlyUsed && !dryRun) await updateCrd(access, plan.live, plan.ifOnlyUsed);
      return 'unchanged';
    }
    if (plan.live && plan.migrateFirst && !dryRun) {
      const move = { storage: plan.migrateFirst, required: true };
      const former = storageOf(plan.live);
      const moved = await migrateStorage(authorOf(plan), plan.live, move).catch(
        (error: unknown) => {
          throw new CrdRefusedError([refusalOf(error)]);
        },
      );
      await updateCrd(authorOf(plan), moved, withoutSeal(moved, former));
      plan = await decideOrRefuse();
    }
    if (plan.live && plan.dropsKeptFields && !dryRun) {
      await updateCrd(authorOf(plan), plan.live, refusingDroppedFields(plan.live, plan.crd));
      await sleep(SETTLE_MS, undefined, { signal });
      plan = await decideOrRefuse();
    }
    const { live, crd } = plan;
    const author = authorOf(plan).client;
    if (!live) return author.create(crd, options).then(() => 'created' as const);
    if (isSameJson(crd.metadata, live.metadata) && satisfies(crd, live)) return 'unchanged';
    return author.update(crd, options).then(() => 'updated' as const);
  }

  return untilUncontested(attempt);
}

/** Writes one of an owner's CRDs, and finishes the change at once if no operator will. */
export async function writeCrd(
  writing: Writing,
  crd: Crd,
  shipper: Owner | undefined,
  origin: CrdOrigin = { namespace: writing.namespace },
) {
  const { name } = crd.metadata;
  const owner = shipper && {
    ...crdOwnerOf(shipper.csv, name, writing.namespace),
    toleratesMisfits: shipper.toleratesMisfits,
    isAddedTo: shipper.isAddedTo,
  };
  const outcome = await applyCrd(writing, crd, owner, origin);
  // An operator finishes the changes to the CRDs that it declares. Nobody would come back for another.
  const isLeft = outcome === 'updated' && !owner?.uses.length && !writing.dryRun;
  if (isLeft && !(await finishCrd(writing, name, owner)))
    throw new Error(
      `the objects of ${name} cannot be migrated yet: see its olm.crd-state annotation`,
    );
  return outcome;
}
