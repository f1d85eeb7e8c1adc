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
  contentOf,
  isKind,
  isMadeByOlm,
  mergeWithLive,
  placeObject,
} from '@olm-ts/installer/internal';
import { hasStatus, type KubeClient } from '@olm-ts/kube';
import { ensureObject, isSameJson, satisfies } from '../runtime/index.ts';

export interface Writer {
  readonly namespace: string;
  /** OLM's own client, which writes the CRDs that are an operator's to define. */
  readonly client: KubeClient;
  /** The client that writes everything else. */
  readonly installer: KubeClient;
  readonly csvExists: (csv: ObjectName) => boolean;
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

/** Writes any other object of a plan. `owner` is its CSV. */
export async function writeOwned(
  writer: Writer,
  type: ResourceType,
  object: Manifest,
  owner: ClusterServiceVersion | undefined,
): Promise<Outcome> {
  const { namespace, installer, csvExists, dryRun, onWarning, signal } = writer;
  const desired = placeObject(object, { namespace, namespaced: type.namespaced, owner });
  const isOurs = (live: Manifest) => isMadeByOlm(live) || isKind(live, kinds.ServiceAccount);
  const lineage = [owner?.metadata.name, owner?.spec.replaces];
  const isAnotherOperator = (csv: ObjectName) =>
    csvExists(csv) && !(csv.namespace === namespace && lineage.includes(csv.name));

  let existing: Manifest | undefined;
  const ensure = () =>
    ensureObject(installer, type as ResourceType<Manifest>, desired, {
      // Somebody else's object will do as it is, if it holds what the bundle asks for.
      mayAdopt: (live) => isOurs((existing = live)) || satisfies(contentOf(desired), live),
      carryOver: (live) =>
        isOurs(live) ? mergeWithLive(desired, live, isAnotherOperator) : contentOf(desired),
      dryRun,
      onWarning,
      signal,
    });

  try {
    return outcomeOf(await ensure());
  } catch (error) {
    // A binding's role cannot be changed in place.
    if (!hasStatus(error, 422) || !existing || isSameJson(existing.roleRef, desired.roleRef))
      throw error;
    await installer.delete(type, existing.metadata, { uid: existing.metadata.uid, dryRun, signal });
    return dryRun ? 'Present' : outcomeOf(await ensure());
  }
}
