import { v1Kinds, type CatalogEntry, type ClusterExtension } from '@olm-ts/api';
import { createBundleStore, readImageSettings, type CatalogStore } from '@olm-ts/content-store';
import { Setback, type ExtensionRecord } from '@olm-ts/v1-rules';
import type { Context } from '../context.ts';
import { inEffect, sourceFor, storeRuntimeFor } from '../stores.ts';

/** The reason of the setback for a bundle that is on its way. */
export const UNPACKING = 'Unpacking';

export type Content = ReturnType<typeof createContent>;

/** Each extension owns the chunks of its bundles, so it can be healed when its catalog has gone. */
export function createContent(context: Context) {
  /** By extension, the catalog that it last asked for a bundle of. */
  const origins = new Map<string, string>();
  function stateOf(name = '') {
    const state = context.catalogs.get({ name });
    return state && inEffect(state);
  }
  const catalogs: Pick<CatalogStore<unknown>, 'get'> = {
    get: ({ name }) => stateOf(origins.get(name)),
  };
  const runtime = storeRuntimeFor(context, v1Kinds.ClusterExtension);
  const store = createBundleStore<ClusterExtension>(runtime, {
    catalogs,
    sourceOf: (extension) => sourceFor(context, extension),
    timingFor: () => ({ timeoutMs: context.settings.bundleUnpackTimeoutMs, minRetryMs: 0 }),
  });
  // The store's requests are by namespace. Here an extension's name stands for one.
  context.records.onChange((current, previous) => {
    const name = (current ?? previous)?.extension ?? '';
    const releases = current?.record ? [current.record.current, ...current.record.previous] : [];
    const kept = releases.map(({ stored }) => stored);
    store.retain({ namespace: name, name }, kept);
  });

  async function fetch(extension: ClusterExtension, catalog: string, entry: CatalogEntry) {
    const { name } = extension.metadata;
    origins.set(name, catalog);
    const state = await store.request(extension, entry, name);
    if (state.status !== 'ready')
      throw new Setback(state.status === 'pending' ? UNPACKING : 'UnpackFailed', state.message);
    const bundle = await store.read(state.stored);
    if (!bundle) throw new Setback(UNPACKING, `Unpacking ${entry.name} again.`);
    const { stored, verified } = state;
    const signedBy =
      verified && (await import('@olm-ts/signatures/policy')).describeVerified(verified);
    return { bundle, stored, signedBy };
  }

  function fetchAgain(extension: ClusterExtension, { package: owner, current }: ExtensionRecord) {
    const { name, version, image, properties, catalog } = current;
    const listed = stateOf(catalog)?.catalog?.entries.find(
      (each) => each.package === owner && each.name === name,
    );
    const known = { name, version, image, properties, channel: '', defaultChannel: '' };
    return fetch(extension, catalog, listed ?? { ...known, package: owner });
  }

  /** The bundle of a record's current release. Chunks that were lost are fetched again. */
  async function read(extension: ClusterExtension, record: ExtensionRecord) {
    const { stored } = record.current;
    const bundle = await store.read(stored);
    return bundle ? { bundle, stored } : fetchAgain(extension, record);
  }

  return {
    fetch,
    read,
    forget: (name: string) => void origins.delete(name),
    onChange: (listener: (extension: string) => void) => store.onChange(listener),

    /** As `read`, for a release that is to be installed anew. It may be older than the policy. */
    async readForInstall(extension: ClusterExtension, record: ExtensionRecord) {
      const { policy } = await readImageSettings(runtime);
      return policy.length > 0 ? fetchAgain(extension, record) : read(extension, record);
    },
  };
}
