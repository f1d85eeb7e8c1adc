import type { ClusterServiceVersion, KubeObject, OperatorGroup, Subscription } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import { csvCache, subscriptionCache } from './caches.ts';
import type { Runtime, Scope } from './context.ts';
import type { Settings } from './settings.ts';

/** The one place that reads `Settings.only`. */
export function scopeOf({ only }: Pick<Settings, 'only'>): Scope {
  const isResident = !only;
  return {
    watchedNamespace: only?.namespace,
    watchesNamespace: (namespace) => isResident || namespace === only.namespace,
    servesCatalog: ({ name, namespace }) =>
      isResident || (name === only.catalogSource && namespace === only.namespace),
    servesUnsubscribed: isResident,
    holdsFinalizers: isResident,
    collectsGarbage: isResident,
    limitsTenants: isResident,
    takesLease: isResident,
    followsConfig: isResident,
    expectsMoreInstalls: isResident,
    hasNewCrds: !isResident,
    // Installs resume before thousands of copies are read. A person watches a single install, and
    // nothing would be there to remove its Operator or its copies.
    duties: isResident ? ['installs', 'journal', 'operators', 'copies', 'notices'] : ['installs'],
  };
}

/** Whether this engine is in charge of a Subscription. */
export function servesSubscription({ scope }: Runtime, { spec }: Subscription): boolean {
  return scope.servesCatalog({ name: spec.source, namespace: spec.sourceNamespace });
}

/** Whether this engine is in charge of a CSV: one of its Subscriptions has it, or is replacing it. */
export function servesCsv(runtime: Runtime, { metadata }: ClusterServiceVersion): boolean {
  if (runtime.scope.servesUnsubscribed) return true;
  const { namespace } = metadata;
  const names = new Set(
    runtime
      .cache(subscriptionCache)
      .list(namespace)
      .filter((subscription) => servesSubscription(runtime, subscription))
      .flatMap(({ status }) => [status?.currentCSV, status?.installedCSV]),
  );
  // A Set's loop also visits what is added on the way, which walks each replacement chain.
  for (const name of names) {
    if (name) names.add(runtime.cache(csvCache).get({ name, namespace })?.spec.replaces);
  }
  return names.has(metadata.name);
}

/** The client that installs for a group: as its `serviceAccountName`, if it has one. */
export function installerClient(
  { client }: Runtime,
  { metadata, spec }: OperatorGroup,
): KubeClient {
  if (!spec?.serviceAccountName) return client;
  return client.impersonate(
    `system:serviceaccount:${metadata.namespace}:${spec.serviceAccountName}`,
  );
}

/**
 * Creates an object of one of OLM's kinds that is known to be absent. The API server holds a POST for
 * two seconds while the CRD is new, as it is when the CLI has just added it; an apply goes through.
 */
export function createOlmObject<T extends KubeObject>(
  { client, scope, signal }: Pick<Runtime, 'client' | 'scope' | 'signal'>,
  object: T,
): Promise<T> {
  return scope.hasNewCrds ? client.apply(object, { signal }) : client.create(object, { signal });
}
