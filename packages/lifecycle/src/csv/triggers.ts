import {
  apiServiceName,
  keyOf,
  kinds,
  parseKey,
  type ClusterServiceVersion,
  type KubeObject,
  type ObjectName,
  type Subscription,
} from '@olm-ts/api';
import { isSameJson } from '@olm-ts/controller-kit';
import { lineageOf } from '@olm-ts/installer';
import { isStepDone, owningCsvs } from '@olm-ts/v0-rules';
import { onAdmissionChange } from '../operator-group/admit-csv.ts';
import { csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { PROXY_CRD } from './caches.ts';
import type { ReaderHooks } from './cluster-reader.ts';

export interface Triggers extends ReaderHooks {
  /** The CSVs that wait for, or rely on, objects that they do not own. Any change wakes them. */
  readonly watchful: Set<string>;
}

/** Turns changes in the cluster into the keys of the CSVs that they may affect. */
export function watchForCsvs(runtime: Runtime, enqueue: (key: string) => void): Triggers {
  const csvs = runtime.cache(csvCache);
  const watchful = new Set<string>();
  const wake = (name: ObjectName) => enqueue(keyOf(name));
  const wakeAll = (list: readonly KubeObject[]) => list.forEach(({ metadata }) => wake(metadata));
  function wakeWatchful(namespace: string | undefined): void {
    for (const key of watchful) {
      if (!namespace || parseKey(key).namespace === namespace) enqueue(key);
    }
  }

  onAdmissionChange(runtime, enqueue);

  csvs.onChange((current, previous) => {
    const csv = current ?? previous;
    if (!csv || (current && previous && isSameJson(gist(current), gist(previous)))) return;
    const { namespace } = csv.metadata;
    const neighbours = csvs.list(namespace);
    wake(csv.metadata);
    for (const each of [current, previous]) {
      const lineage = each && lineageOf(each, neighbours);
      if (lineage) wakeAll([...lineage.ancestors, ...lineage.descendants]);
    }
    wakeAll(neighbours.filter(({ status }) => status?.phase === 'Replacing'));
    wakeWatchful(namespace);
  });

  runtime.cache(subscriptionCache).onChange((current, previous) => {
    const namespace = (current ?? previous)?.metadata.namespace;
    if (isSameJson(claimOf(current), claimOf(previous))) return;
    // A single install serves a CSV only once a Subscription names it.
    if (runtime.settings.only || current?.spec.config || previous?.spec.config) {
      wakeAll(csvs.list(namespace));
    }
  });

  runtime.cache(installPlanCache).onChange((current, previous) => {
    const progress = (plan: typeof current) => [
      plan?.status?.phase,
      plan?.status?.plan?.filter(isStepDone).length,
    ];
    if (isSameJson(progress(current), progress(previous))) return;
    wakeWatchful((current ?? previous)?.metadata.namespace);
  });

  function wakeUsersOf({ kind, metadata: { name } }: KubeObject): void {
    if (kind === kinds.CustomResourceDefinition.kind || kind === kinds.APIService.kind) {
      wakeAll(csvs.list().filter((csv) => name === PROXY_CRD || apiNamesOf(csv).includes(name)));
    }
  }

  return {
    watchful,
    onProxyChange: () => wakeAll(csvs.list()),
    onCache(informer) {
      informer.onChange((current, previous) => {
        const object = current ?? previous;
        if (!object) return;
        const owners = [current, previous].flatMap((each) =>
          each ? owningCsvs(each.metadata) : [],
        );
        // Copies own RBAC in every target namespace, and are never reconciled here.
        owners.filter((owner) => !object.metadata.namespace || csvs.get(owner)).forEach(wake);
        wakeUsersOf(object);
        wakeWatchful(object.metadata.namespace);
      });
    },
  };
}

// Leaves out the messages that the reconciler itself writes, which would only wake it again.
function gist({ metadata, status }: ClusterServiceVersion) {
  const { uid, generation, labels, annotations, finalizers, deletionTimestamp } = metadata;
  return [uid, generation, labels, annotations, finalizers, deletionTimestamp, status?.phase];
}

function claimOf(subscription: Subscription | undefined) {
  const { spec, status } = subscription ?? {};
  return [spec?.config, spec?.source, status?.currentCSV, status?.installedCSV];
}

function apiNamesOf({ spec }: ClusterServiceVersion): string[] {
  const { customresourcedefinitions: crds, apiservicedefinitions: apis } = spec;
  return [
    ...[...(crds?.owned ?? []), ...(crds?.required ?? [])].map(({ name }) => name),
    ...[...(apis?.owned ?? []), ...(apis?.required ?? [])].map(apiServiceName),
  ];
}
