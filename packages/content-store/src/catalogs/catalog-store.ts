import { keyOf, type KubeObject, type ObjectName } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import { isSameJson } from '@olm-ts/controller-kit';
import { Informer, pause } from '@olm-ts/kube';
import { isReference } from '@olm-ts/oci/reference';
import { requirementsFor } from '@olm-ts/signatures/policy';
import {
  knownImageSettings,
  olmConfigCache,
  readImageSettings,
  refuseImageless,
} from '../pulling/image-policy.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { keepCatalogFiles } from './catalog-cache.ts';
import { followConfigMap } from './follow-config-map.ts';
import { followImage } from './follow-image.ts';
import { followAddress } from './follow-server.ts';
import { latestTask, type Findings, type Follower } from './follower.ts';
import { Shares } from './shares.ts';

/** Replaced content stays readable this long, for whoever is in the middle of using it. */
const RETIREMENT_MS = 30_000;
const ADMISSION_RETRY_MS = 5 * 60_000;

/** What is known of the catalog that the object `source` owns. */
export interface CatalogState<Owner> extends Findings {
  readonly source: Owner;
  /** With `keepsFormer`, what it held before it named another location, until that has been read. */
  readonly former?: { readonly source: Owner; readonly catalog: Catalog } | undefined;
}

/** The catalog of every owner, by the owner's name. Every replica keeps one, and it writes nothing. */
export interface CatalogStore<Owner> {
  get(owner: ObjectName): CatalogState<Owner> | undefined;
  list(namespace?: string): CatalogState<Owner>[];
  /** Calls `listener` when an owner appears, goes, or changes in spec, content or health. */
  onChange(listener: (owner: Required<ObjectName>) => void): () => void;
}

interface Slot<Owner> {
  readonly source: ContentSource;
  readonly stopping: AbortController;
  /** As they were when following began. */
  readonly keys: ReturnType<typeof keysOf>;
  state: CatalogState<Owner>;
}

/** A source that waits for room opens no connection and no watch. */
async function follow(follower: Follower): Promise<void> {
  const { shares, source, signal } = follower;
  while (!signal.aborted) {
    try {
      shares.admit(source.namespace, signal);
      break;
    } catch (error) {
      follower.publish({ problem: (error as Error).message });
      await shares.pauseAfter(error, ADMISSION_RETRY_MS, signal);
    }
  }
  if (signal.aborted) return;
  const { location } = source;
  switch (location.type) {
    case 'image':
      return followImage(follower, location.image);
    case 'configMap':
      return followConfigMap(follower, location);
    case 'address':
      await refuseImageless(follower.runtime, `The catalog at ${location.address}`);
      if (signal.aborted) return;
      if (location.path) follower.publish({ path: location.path });
      return followAddress(follower, location.address);
    case 'invalid':
      return follower.publish({ problem: location.problem });
  }
}

/** What decides the content, only how it is fetched, and whether former content may be used. */
function keysOf(runtime: StoreRuntime, source: ContentSource) {
  const { owner, location, directory, pullSecrets, pollIntervalMs, needsNode, pod } = source;
  const settings = knownImageSettings(runtime);
  const image =
    location.type === 'image' && isReference(location.image) ? location.image : undefined;
  return {
    // What was read under other requirements is dropped, and not used while they are checked.
    content: [owner.metadata.uid, location, directory, requirementsFor(settings.policy, image)],
    access: [pullSecrets, pollIntervalMs, needsNode, pod, location.type === 'image' && settings],
    trust: [owner.metadata.uid, settings.policy],
  };
}

/** Keeps a current catalog for each of `owners` for which `sourceOf` gives a source. */
export function createCatalogStore<Owner extends KubeObject>(
  runtime: StoreRuntime,
  owners: Informer<Owner>,
  sourceOf: (owner: Owner) => ContentSource | undefined,
  { keepsFormer = false } = {},
): CatalogStore<Owner> {
  const slots = new Map<string, Slot<Owner>>();
  const shares = new Shares(runtime);
  const listeners = new Set<(owner: Required<ObjectName>) => void>();

  function announce({ metadata: { name, namespace = '' } }: Owner): void {
    for (const listener of listeners) listener({ name, namespace });
  }

  function retire(catalog: Catalog | undefined): void {
    if (catalog) void pause(RETIREMENT_MS, runtime.signal).then(() => catalog.close());
  }

  function publish(slot: Slot<Owner>, findings: Findings): void {
    const { catalog: before, source, former, ...known } = slot.state;
    const { catalog = before, ...found } = findings;
    const next = { ...known, ...found };
    if (catalog === before && isSameJson(known, next)) return;
    if (catalog !== before) retire(before ?? former?.catalog);
    const { problem } = next;
    if (problem && problem !== known.problem)
      runtime.log.warn({ source: keyOf(source.metadata), problem }, 'cannot read a catalog');
    slot.state = { ...next, source, catalog, former: catalog ? undefined : former };
    announce(source);
  }

  function start(source: ContentSource, state: CatalogState<Owner>, former?: Catalog): void {
    const replaced = former && new WeakRef(former);
    const slot = { source, state, keys: keysOf(runtime, source), stopping: new AbortController() };
    slots.set(keyOf(source.owner.metadata), slot);
    const follower = {
      runtime,
      shares,
      source,
      signal: slot.stopping.signal,
      owners,
      owner: () => owners.get(source.owner.metadata) ?? source.owner,
      state: () => slot.state,
      previous: () => slot.state.catalog ?? replaced?.deref(),
      publish: (findings: Findings) => publish(slot, findings),
    };
    latestTask(follower).start(follow);
  }

  function remove(key: string): void {
    const slot = slots.get(key);
    slot?.stopping.abort();
    retire(slot?.state.catalog ?? slot?.state.former?.catalog);
    slots.delete(key);
  }

  function update(owner: Owner, source: ContentSource): void {
    const key = keyOf(owner.metadata);
    const slot = slots.get(key);
    const { content, access, trust } = keysOf(runtime, source);
    const isTrusted = isSameJson(slot?.keys.trust, trust);
    if (!slot || !isSameJson(slot.keys.content, content) || (slot.state.former && !isTrusted)) {
      const { catalog } = slot?.state ?? {};
      const last = slot && catalog ? { source: slot.state.source, catalog } : slot?.state.former;
      const former = keepsFormer && isTrusted ? last : undefined;
      if (former) slot?.stopping.abort();
      else remove(key);
      start(source, { source: owner, former }, last?.catalog);
    } else if (!isSameJson(slot.keys.access, access)) {
      slot.stopping.abort();
      start(source, { ...slot.state, source: owner });
    } else {
      const { generation } = slot.state.source.metadata;
      slot.state = { ...slot.state, source: owner };
      if (generation === owner.metadata.generation) return;
    }
    announce(owner);
  }

  owners.onChange((current, previous) => {
    const source = current && sourceOf(current);
    if (source && !runtime.signal.aborted) update(current, source);
    else if (previous && slots.has(keyOf(previous.metadata))) {
      remove(keyOf(previous.metadata));
      announce(previous);
    }
  });
  runtime.peek(olmConfigCache).onChange(() => {
    for (const { state } of [...slots.values()]) {
      const source = sourceOf(state.source);
      if (source && !runtime.signal.aborted) update(state.source, source);
    }
  });
  void keepCatalogFiles(runtime);
  // Each follower reports a failure to read them.
  readImageSettings(runtime).catch(() => undefined);
  runtime.signal.addEventListener('abort', () => [...slots.keys()].forEach(remove), { once: true });

  return {
    get: (name) => slots.get(keyOf(name))?.state,
    list: (namespace) =>
      [...slots.values()]
        .map(({ state }) => state)
        .filter(({ source }) => namespace === undefined || source.metadata.namespace === namespace),
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
