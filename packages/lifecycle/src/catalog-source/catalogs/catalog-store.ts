import { keyOf, type CatalogSource, type ObjectName } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import { isSameJson } from '@olm-ts/controller-kit';
import { pause } from '@olm-ts/kube';
import { catalogLocationOf } from '@olm-ts/v0-rules';
import { catalogSourceCache } from '../../runtime/caches.ts';
import type { CatalogStore } from '../../runtime/content.ts';
import type { Runtime } from '../../runtime/context.ts';
import { followConfigMap } from './follow-config-map.ts';
import { followImage } from './follow-image.ts';
import { followAddress } from './follow-server.ts';
import { latestTask, type Findings, type Follower, type SourceState } from './follower.ts';
import { Shares } from './shares.ts';

/** Replaced content stays readable this long, for whoever is in the middle of using it. */
const RETIREMENT_MS = 30_000;
const ADMISSION_RETRY_MS = 5 * 60_000;

interface Slot {
  state: SourceState;
  readonly stopping: AbortController;
}

/** A source that waits for room opens no connection and no watch. */
async function follow(follower: Follower): Promise<void> {
  const { shares, source, signal } = follower;
  while (!signal.aborted) {
    try {
      shares.admit(source.metadata.namespace, signal);
      break;
    } catch (error) {
      follower.publish({ problem: (error as Error).message });
      await shares.pauseAfter(error, ADMISSION_RETRY_MS, signal);
    }
  }
  if (signal.aborted) return;
  const location = catalogLocationOf(follower.source);
  switch (location.type) {
    case 'image':
      return followImage(follower, location.image);
    case 'configMap':
      return followConfigMap(follower, location.name);
    case 'address':
      if (location.image)
        follower.publish({ path: { way: 'node', because: 'spec.address is set too' } });
      return followAddress(follower, location.address);
    case 'invalid':
      return follower.publish({ problem: location.problem });
  }
}

/** What decides the content, and what decides only how it is fetched. */
const contentKey = (source: CatalogSource) => [
  source.metadata.uid,
  catalogLocationOf(source),
  source.spec.grpcPodConfig?.extractContent,
];
const accessKey = ({ spec }: CatalogSource) => [
  spec.secrets,
  spec.updateStrategy,
  spec.grpcPodConfig,
];

export function createCatalogStore(runtime: Runtime): CatalogStore {
  const slots = new Map<string, Slot>();
  const shares = new Shares(runtime.settings, runtime.signal);
  const listeners = new Set<(source: Required<ObjectName>) => void>();

  function announce({ metadata: { name, namespace } }: CatalogSource): void {
    for (const listener of listeners) listener({ name, namespace });
  }

  function retire(catalog: Catalog | undefined): void {
    if (catalog) void pause(RETIREMENT_MS, runtime.signal).then(() => catalog.close());
  }

  function publish(slot: Slot, findings: Findings): void {
    const { catalog: before, source, ...known } = slot.state;
    const { catalog = before, ...found } = findings;
    const next = { ...known, ...found };
    if (catalog === before && isSameJson(known, next)) return;
    if (catalog !== before) retire(before);
    if (next.problem && next.problem !== known.problem) {
      runtime.log.warn(
        { source: keyOf(source.metadata), problem: next.problem },
        'cannot read a catalog',
      );
    }
    slot.state = { ...next, source, catalog };
    announce(source);
  }

  function start(source: CatalogSource, known?: SourceState): void {
    const slot: Slot = { state: { ...known, source }, stopping: new AbortController() };
    slots.set(keyOf(source.metadata), slot);
    const follower = {
      runtime,
      shares,
      source,
      signal: slot.stopping.signal,
      state: () => slot.state,
      publish: (findings: Findings) => publish(slot, findings),
    };
    latestTask(follower).start(follow);
  }

  function remove(key: string): void {
    const slot = slots.get(key);
    slot?.stopping.abort();
    retire(slot?.state.catalog);
    slots.delete(key);
  }

  function update(source: CatalogSource): void {
    const key = keyOf(source.metadata);
    const slot = slots.get(key);
    const before = slot?.state.source;
    if (!slot || !before || !isSameJson(contentKey(before), contentKey(source))) {
      remove(key);
      start(source);
    } else if (!isSameJson(accessKey(before), accessKey(source))) {
      slot.stopping.abort();
      start(source, slot.state);
    } else {
      slot.state = { ...slot.state, source };
      if (before.metadata.generation === source.metadata.generation) return;
    }
    announce(source);
  }

  const { only } = runtime.settings;
  runtime.cache(catalogSourceCache).onChange((current, previous) => {
    if (only && (current ?? previous)?.metadata.name !== only.catalogSource) return;
    if (current && !runtime.signal.aborted) update(current);
    else if (previous) {
      remove(keyOf(previous.metadata));
      announce(previous);
    }
  });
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
