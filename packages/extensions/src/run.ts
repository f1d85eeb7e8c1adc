import type { AddControllers, OtherApi } from '@olm-ts/lifecycle';
import { claimOfRecord, operatorOfRecord } from '@olm-ts/v1-rules';
import { extensionCache } from './caches.ts';
import { catalogController } from './catalog/catalog-controller.ts';
import type { Context } from './context.ts';
import { extensionController } from './extension/extension-controller.ts';
import { defineRecordCache } from './records.ts';
import { startCatalogStore } from './stores.ts';

/** Serves both kinds: their content on every replica, and their reconcilers on the leader. */
export async function runExtensions(
  runtime: Omit<Context, 'catalogs' | 'records' | 'claims'>,
  addControllers: AddControllers,
): Promise<Omit<OtherApi, 'ready'>> {
  const { settings, options, log, signal } = runtime;
  const recordCache = defineRecordCache(settings.namespace);
  const records = runtime.cache(recordCache);
  const catalogs = startCatalogStore(runtime);
  const context: Context = { ...runtime, catalogs, records, claims: new Map() };
  await records.start(signal);

  addControllers([catalogController, extensionController], (leader) => ({
    ...context,
    ...leader,
    records: leader.cache(recordCache),
  }));
  const { catalogServer } = options;
  if (catalogServer) {
    import('./catalog/catalog-server.ts')
      .then(({ serveCatalogs }) => serveCatalogs(context, catalogServer))
      .catch(
        (err: unknown) => signal.aborted || log.error({ err }, 'cannot serve ClusterCatalogs'),
      );
  }

  const extensions = runtime.cache(extensionCache);
  return {
    installs: () => [
      ...[...context.claims.values()].map((claim) => ({ claim })),
      ...records.list().flatMap(({ extension: name, record }) =>
        record && extensions.get({ name })
          ? {
              claim: claimOfRecord(name, record),
              operator: operatorOfRecord(name, record),
              watchNamespace: record.current.config.watchNamespace,
            }
          : [],
      ),
    ],
    onChange: (listener) => records.onChange(listener),
  };
}
