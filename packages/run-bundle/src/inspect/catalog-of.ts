import { kinds, typeMeta, type CatalogSource } from '@olm-ts/api';
import type { Observed } from '@olm-ts/diagnosis';
import { isForbidden } from '@olm-ts/kube';
import { seesSource, sourceHealthOf } from '@olm-ts/v0-rules';
import type { Connection } from '../cluster/cluster-task.ts';
import { named, readSnapshot } from '../cluster/snapshot.ts';

/** Adds the Subscription's catalog, with its pods, if that is in another namespace and OLM sees it. */
export async function withCatalog(task: Connection, observed: Observed): Promise<Observed> {
  const { subscription, operatorGroups, deployments = [], pods = [], events = [] } = observed;
  const { source, sourceNamespace } = subscription.spec;
  if (sourceNamespace === subscription.metadata.namespace) return observed;
  if (!seesSource(subscription, operatorGroups)) return observed;
  try {
    const only = ['catalogSources', 'deployments', 'pods', 'events'] as const;
    const there = await readSnapshot(task, sourceNamespace, only);
    return {
      ...observed,
      catalogSource: named(there.catalogSources, sourceNamespace, source),
      deployments: [...deployments, ...there.deployments],
      pods: [...pods, ...there.pods],
      events: [...events, ...there.events],
    };
  } catch (error) {
    if (isForbidden(error)) return { ...observed, catalogSource: asReported(observed) };
    throw error;
  }
}

/** A tenant may not read a global catalog, but the Subscription's status reports its health. */
export function asReported({ subscription, operatorGroups }: Observed): CatalogSource | undefined {
  const { source: name, sourceNamespace: namespace } = subscription.spec;
  const health = sourceHealthOf(subscription);
  const isMissing = subscription.status?.catalogHealth && !health;
  if (isMissing || !seesSource(subscription, operatorGroups)) return undefined;
  const lastObservedState = health?.healthy ? 'READY' : 'TRANSIENT_FAILURE';
  return {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name, namespace },
    spec: { sourceType: 'grpc' },
    status: health && { connectionState: { lastObservedState } },
  };
}
