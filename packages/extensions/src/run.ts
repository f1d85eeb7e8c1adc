import type { AddControllers, OtherApi } from '@olm-ts/lifecycle';
import { catalogController } from './catalog/catalog-controller.ts';
import type { Context } from './context.ts';
import { extensionController } from './extension/extension-controller.ts';
import { extensionInstalls } from './installs.ts';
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

  return {
    installs: () => extensionInstalls(context),
    inTransit: (namespace) =>
      records
        .byIndex('inTransit', namespace)
        .flatMap(({ record }) =>
          record ? { package: record.package, csv: record.current.outline.metadata.name } : [],
        ),
    onChange: (listener) => records.onChange(listener),
  };
}
