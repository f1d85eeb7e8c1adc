import {
  isCopiedCsv,
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type KubeObject,
  type Manifest,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import {
  changesImmutableField,
  contentOf,
  fieldManagerOf,
  isKind,
  isMadeByOlm,
  mergeWithLive,
  placeObject,
  type CrdOrigin,
} from '@olm-ts/installer';
import { satisfies, type KubeClient } from '@olm-ts/kube';
import { ensureObject } from './ensure-object.ts';
import { isMadeByPredecessor } from './made-at-run-time.ts';
import { recreate } from './recreate.ts';
import { spareCopyOf } from './spare-copy.ts';

export interface Writer {
  readonly namespace: string;
  /** OLM's own client, which writes the CRDs that are an operator's to define. */
  readonly client: KubeClient;
  /** The client that writes everything else. */
  readonly installer: KubeClient;
  readonly csvExists: (csv: ObjectName) => boolean;
  /** Where the objects that come with a CSV are from. By default, the namespace itself. */
  readonly originOf?: (csvName: string | undefined) => CrdOrigin;
  readonly dryRun: boolean;
  readonly onWarning?: (warning: string) => void;
  readonly signal: AbortSignal;
}

export type Outcome = 'Created' | 'Present';

const outcomeOf = ({ outcome }: { outcome: string }): Outcome =>
  outcome === 'created' ? 'Created' : 'Present';

/** Creates a CSV or Subscription, and leaves one that exists untouched. */
export async function createUnlessPresent<T extends KubeObject>(
  { client, dryRun, signal }: Writer,
  type: ResourceType<T>,
  object: T,
  create: (object: T) => Promise<T>,
): Promise<{ outcome: Outcome; object: T }> {
  const live = await client.get(type, object.metadata, { signal, metadataOnly: true });
  const isCopy =
    live !== undefined && type.kind === kinds.ClusterServiceVersion.kind && isCopiedCsv(live);
  if (live && (!isCopy || dryRun)) {
    if (!live.metadata.deletionTimestamp) return { outcome: 'Present', object: live };
    throw new Error(`${type.kind} ${keyOf(live.metadata)} is still being deleted`);
  }
  if (live) await client.delete(type, live.metadata, { uid: live.metadata.uid, signal });
  return { outcome: 'Created', object: await create(object) };
}

/** A bundle's values for these are where they start: people fill them in or change them. */
const CONTENT = ['data', 'binaryData'];

/** Writes any other object of a plan. `owner` is its CSV. */
export async function writeOwned(
  writer: Writer,
  anyType: ResourceType,
  object: Manifest,
  owner: ClusterServiceVersion | undefined,
): Promise<Outcome> {
  const { namespace, client, installer, csvExists, dryRun, onWarning, signal } = writer;
  const type = anyType as ResourceType<Manifest>;
  const desired = placeObject(object, { namespace, namespaced: type.namespaced, owner });
  const call = { fieldManager: fieldManagerOf(desired), dryRun, onWarning, signal };
  const lineage = [owner?.metadata.name, owner?.spec.replaces];
  const isAnotherOperator = (csv: ObjectName) =>
    csvExists(csv) && !(csv.namespace === namespace && lineage.includes(csv.name));
  const holdsContent = isKind(desired, kinds.Secret) || isKind(desired, kinds.ConfigMap);
  const spare = holdsContent && !dryRun ? spareCopyOf(installer, type, desired) : undefined;

  async function update(next: Manifest, live: Manifest): Promise<Manifest> {
    if (!changesImmutableField(next, live)) return installer.update(next, call);
    await spare?.save(next, call);
    return recreate(installer, type, { next, live }, call);
  }

  let stranger: Manifest | undefined;
  const ensure = (adopted?: Manifest) =>
    ensureObject(installer, type, desired, {
      ...call,
      live: adopted,
      startingValues: holdsContent ? CONTENT : [],
      mayAdopt(live) {
        if (adopted ?? (isMadeByOlm(live) || isKind(live, kinds.ServiceAccount))) return true;
        stranger = live;
        return false;
      },
      carryOver: (live) => mergeWithLive(desired, live, isAnotherOperator),
      update,
    });

  if (owner?.spec.replaces) await spare?.restore(call);
  const { outcome } = await ensure().catch(async (error: unknown) => {
    if (!stranger) throw error;
    if (owner && (await isMadeByPredecessor(client, owner, type, stranger, signal)))
      return ensure(stranger);
    // Somebody else's object will do as it is, if it holds what the bundle asks for.
    if (satisfies(contentOf(desired), stranger)) return { outcome: 'unchanged' };
    throw error;
  });
  await spare?.discard(call);
  return outcomeOf({ outcome });
}
