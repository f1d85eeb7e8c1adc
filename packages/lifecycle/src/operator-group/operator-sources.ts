import { parseKey, type ClusterServiceVersion } from '@olm-ts/api';
import { csvCache, namespaceCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { servesCsv } from '../runtime/scope.ts';
import { liveOriginal } from './tenancy-view.ts';

/** The part of a fan-out that makes this engine's operators its sources. */
export function operatorSources<Plan>(
  runtime: Runtime,
  planOf: (csv: ClusterServiceVersion, previous: Plan | undefined) => Plan | Promise<Plan>,
) {
  return {
    for: csvCache,
    namespaces: runtime.cache(namespaceCache),
    plan(key: string, previous: Plan | undefined) {
      const csv = liveOriginal(runtime, key);
      return csv && (previous || servesCsv(runtime, csv)) ? planOf(csv, previous) : undefined;
    },
    isGone: (key: string) =>
      !liveOriginal(runtime, key) && runtime.scope.watchesNamespace(parseKey(key).namespace),
  };
}
