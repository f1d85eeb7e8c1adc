import { getOrCreate, type CatalogEntry } from '@olm-ts/api';
import { bundleFromManifests, pullBundle, type Bundle, type ChunkPlace } from '@olm-ts/bundle';
import { withDeadline } from '@olm-ts/kube';
import { contentHash } from '@olm-ts/naming';
import { resolveDigest } from '@olm-ts/oci';
import type { VerifiedImage } from '@olm-ts/signatures';
import { requirementsFor } from '@olm-ts/signatures/policy';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Findings } from '../catalogs/follower.ts';
import type { Trouble } from '../pods/observed-pods.ts';
import { admittedImage } from '../pulling/admission.ts';
import { readImageSettings, refuseImageless } from '../pulling/image-policy.ts';
import { pathAfterFailure } from '../pulling/pull-path.ts';
import { pinned, pullOptionsFor, pullPathFor, verifiedRoute } from '../pulling/registry-access.ts';
import type { ContentSource, PullPath, StoreRuntime } from '../source.ts';
import { isStored, placeFor, storeBundle, type StoredBundle } from './bundle-chunks.ts';
import { unpackOnNode } from './unpack-on-node.ts';

/** For each namespace of catalogs, so that one tenant's slow registry holds up nobody else. */
const PULLS_AT_ONCE = 6;

interface Fetch {
  readonly source: ContentSource;
  readonly entry: CatalogEntry;
  /** Of the catalog that lists the entry. */
  readonly findings: Findings | undefined;
  /** 0 is for ever. */
  readonly timeoutMs: number;
  readonly onTrouble: (trouble: Trouble) => void;
}

interface Fetched {
  readonly stored: StoredBundle;
  /** Undefined for chunks that were there already. */
  readonly checksum: string | undefined;
  readonly verified?: VerifiedImage | undefined;
}

/** Puts bundles into chunks. Fetches of the same content share one pull, or one Job. */
export function createFetcher(runtime: StoreRuntime) {
  const { settings, signal } = runtime;
  const limits = new Map<string, LimitFunction>();
  const underWay = new Map<string, { done: Promise<string | undefined>; waiting: Set<Fetch> }>();

  /** Whether chunks of this name are being written. */
  function isWriting(name: string): boolean {
    return [...underWay.keys()].some((key) => key.startsWith(`${name} `));
  }

  async function fetchBundle(fetch: Fetch): Promise<Fetched> {
    const { source, entry, findings } = fetch;
    const { image } = entry;
    const { policy } = await readImageSettings(runtime);
    // Nothing shows that a copy which was handed over is what its image holds.
    const mustPull = [image, undefined].some((name) => requirementsFor(policy, name).length > 0);
    if (!image || (findings?.isHandOver && !mustPull)) return storeInline(fetch);
    const chosen = await pullPathFor(runtime, source, image, 'bundle');
    const { verified, ...path } = await verifiedRoute(runtime, source, chosen);
    const forNode = verified ? pinned(image, verified.digest) : image;
    return { ...(await fetchImage(fetch, path, forNode)), verified };
  }

  /** `image` is what a node pulls, if it comes to that. */
  async function fetchImage(fetch: Fetch, path: PullPath & { image: string }, image: string) {
    const { source, entry, timeoutMs } = fetch;
    if (path.way === 'direct') {
      try {
        return await limited(source, () =>
          withDeadline(signal, timeoutMs, (due) => pull(fetch, path.image, due)),
        );
      } catch (error) {
        if (!settings.helperImage || !pathAfterFailure(error, settings)) throw error;
      }
    }
    // Only the node will know the digest, so the catalog's word on the bundle stands in for it.
    const place = placeFor(source, entry.name, contentHash([image, entry.properties]));
    // With no Job to run, admission would not hear of the image.
    if (settings.pull === 'auto' && isStored(runtime, source, place))
      await admittedImage(runtime, source, image, 'bundle');
    return once(fetch, place, (onTrouble) =>
      unpackOnNode(runtime, { ...fetch, image, place, onTrouble }),
    );
  }

  async function limited<T>({ namespace }: ContentSource, work: () => Promise<T>): Promise<T> {
    const limit = getOrCreate(limits, namespace, () => pLimit(PULLS_AT_ONCE));
    try {
      return await limit(work);
    } finally {
      if (limit.pendingCount === 0 && limit.activeCount <= 1) limits.delete(namespace);
    }
  }

  async function storeInline(fetch: Fetch): Promise<Fetched> {
    const { source, entry, findings } = fetch;
    // In a catalog image, the catalog's own signature covers them.
    if (source.location.type !== 'image') await refuseImageless(runtime, `Bundle ${entry.name}`);
    const objects = await findings?.catalog?.manifestsOf(entry, { signal });
    if (!objects) throw new Error('The catalog has no image and no manifests for it. Add either.');
    const bundle = bundleFromManifests(objects, entry);
    const place = placeFor(source, entry.name, contentHash(bundle));
    return once(fetch, place, () => store(bundle, place));
  }

  async function pull(fetch: Fetch, image: string, signal: AbortSignal): Promise<Fetched> {
    const { source, entry, onTrouble } = fetch;
    const options = {
      ...pullOptionsFor(runtime, source, signal),
      onRetry: ({ message }: Error) => onTrouble({ cause: message }),
    };
    // Asked even if the content is stored, so that it is served only while the login works.
    const digest = await resolveDigest(image, options);
    const place = placeFor(source, entry.name, digest);
    return once(fetch, place, async () =>
      store(await pullBundle(pinned(image, digest), options), place),
    );
  }

  function store(bundle: Bundle, place: ChunkPlace): Promise<string | undefined> {
    const { csv, warnings } = bundle;
    if (warnings.length > 0) {
      runtime.log.info({ bundle: csv.metadata.name, warnings }, 'a bundle has warnings');
    }
    return storeBundle(runtime, bundle, place);
  }

  async function once(
    fetch: Fetch,
    { name, namespace }: ChunkPlace,
    write: (onTrouble: Fetch['onTrouble']) => Promise<string | undefined>,
  ): Promise<Fetched> {
    // A Job that is stuck for want of a secret must not hold up the attempt that has one.
    const key = `${name} ${fetch.source.pullSecrets.join()}`;
    let work = underWay.get(key);
    if (!work && !isStored(runtime, fetch.source, { name, namespace })) {
      const waiting = new Set<Fetch>();
      const done = write((trouble) => waiting.forEach(({ onTrouble }) => onTrouble(trouble)));
      work = { waiting, done: done.finally(() => underWay.delete(key)) };
      underWay.set(key, work);
    }
    work?.waiting.add(fetch);
    return { stored: { name, namespace }, checksum: await work?.done };
  }

  return { isWriting, fetch: fetchBundle };
}
