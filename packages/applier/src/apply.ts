import { kinds, type Deployment, type ResourceType, type SubscriptionConfig } from '@olm-ts/api';
import { failuresOf, together } from '@olm-ts/controller-kit';
import { csvObjects, identityOf, inWriteOrder, isKind } from '@olm-ts/installer';
import { isServed } from '@olm-ts/installer/crd';
import { hasStatus, isForbidden, isNotFound } from '@olm-ts/kube';
import { readCrd } from './crd/access.ts';
import { writeCrd } from './crd/apply-crd.ts';
import { asCrd, locateAll, type Location } from './locate.ts';
import type { ObjectSet, Owner, PlannedObject, Writer, Writing } from './objects.ts';
import { exceedsQuota } from './recreate.ts';
import { createUnlessPresent, writeOwned } from './write-object.ts';

/** What became of an object. It is `skipped` if the cluster does not serve its kind. */
export type Outcome = 'created' | 'updated' | 'unchanged' | 'skipped';

/** The server lists a kind a moment after its CRD is established, and the client writes by that list. */
async function takesWrites(writing: Writing, { apiVersion, kind }: ResourceType, crd: string) {
  const { installer, signal } = writing;
  if (!isServed(await readCrd(writing, crd))) return false;
  return (await installer.discover(apiVersion, kind, { signal })) !== undefined;
}

/** Undefined while the object's own CRD is not served yet. */
async function write(
  writing: Writing,
  { object, owner, origin, createOnly, type, definedBy }: PlannedObject & Location,
): Promise<{ outcome: Outcome; uid?: string | undefined } | undefined> {
  if (!type) return { outcome: 'skipped' };
  if (definedBy && (writing.dryRun || !(await takesWrites(writing, type, definedBy))))
    return undefined;
  if (createOnly) return createUnlessPresent(writing, type, object);
  // A resource of the operator's own kind is data, which must not go with the owner.
  if (definedBy) return writeOwned(writing, type, object, undefined);

  const { kind, shortName } = writing.api;
  const declared = object.metadata.ownerReferences?.find((each) => each.kind === kind);
  if (declared && !owner && !writing.dryRun) {
    throw new Error(
      `the owner of ${object.kind} ${object.metadata.name}, ${shortName} ${declared.name}, does not exist`,
    );
  }
  const crd = asCrd(object);
  if (crd) return { outcome: await writeCrd(writing, crd, owner, origin) };
  return writeOwned(writing, type, object, owner);
}

/**
 * Writes the objects that are not done, in dependency order, and reports each as it is written. One
 * whose own CRD is not served yet is left for the next call. A failure ends it after that stage.
 */
export async function applyObjects<T extends PlannedObject>(
  writer: Writer,
  { namespace, objects }: ObjectSet<T>,
  onOutcome?: (planned: T, outcome: Outcome) => void,
): Promise<void> {
  const writing = { ...writer, namespace, dryRun: false };
  const { kind } = writer.api;
  // An owner that is among the objects is always looked up, because the rest need its UID.
  const due = (await locateAll(writer, objects)).filter(
    ({ done, object }) => !done || object.kind === kind,
  );
  const uids = new Map<string, string>();
  const withUid = (owner: Owner) => ({
    ...owner,
    uid: uids.get(`${kind}/${owner.name}`) ?? owner.uid,
  });

  async function apply(planned: T & Location): Promise<void> {
    const { object, owner, done } = planned;
    const written = await write(writing, { ...planned, owner: owner && withUid(owner) });
    if (written?.uid) uids.set(identityOf(object), written.uid);
    if (written && !done) onOutcome?.(planned, written.outcome);
  }
  for (const stage of inWriteOrder(due, kind)) await together(stage.map(apply));
}

/**
 * Has the API server check every write without storing any, and returns what it refuses. It is the
 * only true judge of permissions, admission and validity. A Deployment may count on its owner's
 * configuration, so without `configOf` only the right to create it is tried.
 */
export async function rehearseObjects(
  writer: Writer,
  { namespace, owners, objects }: ObjectSet,
  configOf?: (owner: Owner) => SubscriptionConfig | undefined,
): Promise<Error[]> {
  const { client, installer, signal } = writer;
  const options = { dryRun: true, onWarning: () => undefined, signal };
  const writing = { ...writer, ...options, namespace, create: undefined };

  // Whether a Deployment can be updated in place is its owner's concern.
  async function tryDeployment(deployment: Deployment): Promise<void> {
    await installer.create(deployment, options).catch(async (error: unknown) => {
      if (configOf && hasStatus(error, 400, 422)) throw error;
      if (!isForbidden(error)) return;
      const name = { ...deployment.metadata, namespace };
      const isCounted =
        exceedsQuota(error) && (await client.get(kinds.Deployment, name, { signal }));
      if (!isCounted) throw error;
    });
  }

  const deployments = owners
    .flatMap((owner) => csvObjects(owner.csv, { config: configOf?.(owner) }))
    .flatMap((object) => (isKind(object, kinds.Deployment) ? [object] : []));
  const failures = await failuresOf([
    ...(await locateAll(writer, objects)).map((planned) => write(writing, planned)),
    ...deployments.map(tryDeployment),
  ]);
  // A binding to one of the set's own roles, which does not exist yet.
  return failures.filter((error) => !isNotFound(error));
}
