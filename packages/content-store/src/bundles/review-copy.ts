// A tenant may not read the global catalog namespace, where bundles are stored. So an object that
// waits for approval has a copy beside it. It is made of Secrets, as a bundle may ship some.
// OLM never installs from a copy, and a reader checks it against a checksum from elsewhere.
import {
  keyOf,
  kinds,
  MANAGED,
  ownerReferenceTo,
  typeMeta,
  type ConfigMap,
  type KubeObject,
  type NamespacedMetadata,
  type ObjectName,
  type Secret,
} from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { chunkNames, joinChunks } from '@olm-ts/bundle/chunks';
import { ignoring, isAlreadyExists } from '@olm-ts/kube';
import { contentHash } from '@olm-ts/naming';
import { bundleChunks, parseBundle } from '../chunks.ts';
import type { StoreRuntime } from '../source.ts';

type Holder = KubeObject & { readonly metadata: NamespacedMetadata };
type Access = Pick<StoreRuntime, 'client' | 'signal'>;

function placeOf({ metadata }: Holder, stored: ObjectName) {
  const name = `olm-review-${contentHash([metadata.uid, keyOf(stored)]).slice(0, 16)}`;
  return { name, namespace: metadata.namespace };
}

/** Copies bundles beside `holder`, if any is stored in another namespace. The copies go when it does. */
export async function writeReviewCopies(
  { client, signal, log }: Access & Pick<StoreRuntime, 'log'>,
  holder: Holder,
  contents: readonly { bundle: Bundle; stored: ObjectName }[],
): Promise<void> {
  const { namespace } = holder.metadata;
  if (contents.every(({ stored }) => stored.namespace === namespace)) return;
  try {
    for (const { bundle, stored } of contents) {
      const place = {
        ...placeOf(holder, stored),
        labels: MANAGED,
        ownerReferences: [ownerReferenceTo(holder)],
      };
      for (const { metadata, binaryData: data } of await bundleChunks(bundle, place)) {
        const secret: Secret = { ...typeMeta(kinds.Secret), metadata, immutable: true, data };
        await client.create(secret, { signal }).catch(ignoring(isAlreadyExists));
      }
    }
  } catch (err) {
    // A quota or a policy on Secrets must not hold an install up.
    signal.throwIfAborted();
    log.warn({ err, plan: keyOf(holder.metadata) }, 'could not copy a bundle for review');
  }
}

/** The copy of a stored bundle beside `holder`, if there is one. */
export async function readReviewCopy(
  { client, signal }: Access,
  holder: Holder,
  stored: ObjectName,
) {
  const place = placeOf(holder, stored);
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
