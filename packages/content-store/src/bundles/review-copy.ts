// A tenant may not read the global catalog namespace, where a plan's bundles are stored. So a plan
// that waits for approval has a copy beside it. It is made of Secrets, as a bundle may ship some.
// OLM never installs from a copy, and a reader checks it against the checksum in the plan.
import {
  keyOf,
  kinds,
  MANAGED,
  ownerReferenceTo,
  typeMeta,
  type ConfigMap,
  type InstallPlan,
  type ObjectName,
  type Secret,
} from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { chunkNames, joinChunks } from '@olm-ts/bundle/chunks';
import { ignoring, isAlreadyExists } from '@olm-ts/kube';
import { contentHash } from '@olm-ts/naming';
import { bundleChunks, parseBundle } from '../chunks.ts';
import type { StoreRuntime } from '../source.ts';

type Access = Pick<StoreRuntime, 'client' | 'signal'>;

function placeOf({ metadata }: InstallPlan, stored: ObjectName) {
  const name = `olm-review-${contentHash([metadata.uid, keyOf(stored)]).slice(0, 16)}`;
  return { name, namespace: metadata.namespace };
}

/** Copies the bundles of a plan that awaits approval, if any is stored elsewhere. They go with the plan. */
export async function writeReviewCopies(
  { client, signal, log }: Access & Pick<StoreRuntime, 'log'>,
  plan: InstallPlan,
  contents: readonly { bundle: Bundle; stored: ObjectName }[],
): Promise<void> {
  const { namespace } = plan.metadata;
  if (plan.spec.approved || contents.every(({ stored }) => stored.namespace === namespace)) return;
  try {
    for (const { bundle, stored } of contents) {
      const place = {
        ...placeOf(plan, stored),
        labels: MANAGED,
        ownerReferences: [ownerReferenceTo(plan)],
      };
      for (const { metadata, binaryData: data } of await bundleChunks(bundle, place)) {
        const secret: Secret = { ...typeMeta(kinds.Secret), metadata, immutable: true, data };
        await client.create(secret, { signal }).catch(ignoring(isAlreadyExists));
      }
    }
  } catch (err) {
    // A quota or a policy on Secrets must not hold the plan up.
    signal.throwIfAborted();
    log.warn({ err, plan: keyOf(plan.metadata) }, 'could not copy a bundle for review');
  }
}

/** The copy of a stored bundle beside a plan, if there is one. */
export async function readReviewCopy(
  { client, signal }: Access,
  plan: InstallPlan,
  stored: ObjectName,
) {
  const place = placeOf(plan, stored);
  const read = async (name: string): Promise<ConfigMap[]> => {
    const secret = await client.get(kinds.Secret, { ...place, name }, { signal });
    return secret
      ? [{ ...typeMeta(kinds.ConfigMap), metadata: secret.metadata, binaryData: secret.data }]
      : [];
  };
  const chunks = await read(place.name);
  const [first] = chunks;
  if (!first) return undefined;
  for (const name of chunkNames(first).slice(1)) chunks.push(...(await read(name)));
  return parseBundle(await joinChunks(chunks));
}
