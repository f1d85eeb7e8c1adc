import {
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { isSameJson, watch, type Watchable } from '@olm-ts/controller-kit';
import { lineageOf } from '@olm-ts/installer';
import { isStepDone, owningCsvs } from '@olm-ts/v0-rules';
import { onAdmissionChange } from '../operator-group/admit-csv.ts';
import { csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { PROXY_CRD, proxyCache } from './caches.ts';

/**
 * The CSVs that wait for, or rely on, objects that they do not own. Each has the widest scope in
 * which any change wakes it. One that is only in the middle of an install needs no more than its
 * namespace, its APIs and what it owns, or else every install would wake every other.
 */
export type Waiting = Map<string, 'namespace' | 'cluster'>;

/** Maps changes to the CSVs that they may affect. */
export function csvWatches(runtime: Runtime, waiting: Waiting) {
  const csvs = runtime.cache(csvCache);
  const waitingFor = ({ metadata: { namespace } }: KubeObject) =>
    namespace
      ? csvs.list(namespace).filter(({ metadata }) => waiting.has(keyOf(metadata)))
      : [...waiting.keys()].filter((key) => waiting.get(key) === 'cluster');

  function relativesOf(csv: ClusterServiceVersion) {
    const neighbours = csvs.list(csv.metadata.namespace);
    const { ancestors, descendants } = lineageOf(csv, neighbours);
    const replaced = neighbours.filter(({ status }) => status?.phase === 'Replacing');
    return [csv, ancestors, descendants, replaced, waitingFor(csv)];
  }

  // A single install serves a CSV only once a Subscription names it.
  const shapedBy = ({ metadata, spec }: Subscription) =>
    (!runtime.scope.servesUnsubscribed || spec.config) && csvs.list(metadata.namespace);

  function usersOf(object: KubeObject) {
    const { name, namespace } = object.metadata;
    if (object.kind === proxyCache.type.kind) return csvs.list();
    const isApi = [kinds.CustomResourceDefinition.kind, kinds.APIService.kind].includes(
      object.kind,
    );
    return [
      // Copies own RBAC in every target namespace, and are never reconciled here.
      owningCsvs(object.metadata).filter((owner) => !namespace || csvs.get(owner)),
      isApi && (name === PROXY_CRD ? csvs.list() : csvs.byIndex('usedApi', name)),
      waitingFor(object),
    ];
  }

  return {
    requests: [
      onAdmissionChange,
      watch(csvCache, relativesOf, changed(gistOf)),
      watch(subscriptionCache, shapedBy, changed(claimOf)),
      watch(installPlanCache, waitingFor, changed(progressOf)),
    ],
    components: (caches: Watchable | readonly Watchable[]) => watch(caches, usersOf),
  };
}

/** Accepts the changes that alter what `summary` returns. */
function changed<T>(summary: (object: T) => unknown) {
  return (current?: T, previous?: T) =>
    !current || !previous || !isSameJson(summary(current), summary(previous));
}

// Leaves out the messages that the reconciler itself writes, which would only wake it again.
function gistOf({ metadata, status }: ClusterServiceVersion) {
  const { uid, generation, labels, annotations, finalizers, deletionTimestamp } = metadata;
  return [uid, generation, labels, annotations, finalizers, deletionTimestamp, status?.phase];
}

function claimOf({ spec, status }: Subscription) {
  return [spec.config, spec.source, status?.currentCSV, status?.installedCSV];
}

function progressOf({ status }: InstallPlan) {
  return [status?.phase, status?.plan?.filter(isStepDone).length];
}
