import { kinds, type Pod } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { onAbort } from '@olm-ts/kube';
import type { Runtime } from './context.ts';
import { ForeignCrdsError, hasOurCrds } from './own-crds.ts';

export const LEASE_NAME = 'olm-operator';

/** Our own pods share upstream's `app` label, and add this one. */
const upstreamPodCache = defineCache(kinds.Pod, {
  labelSelector: 'app in (olm-operator,catalog-operator),app.kubernetes.io/part-of!=olm-ts',
  transform: ({ apiVersion, kind, metadata, status }): Pod => ({
    apiVersion,
    kind,
    metadata,
    status: { phase: status?.phase },
  }),
});

/** Upstream takes no Lease, so its pods are the only sign that it is still reconciling. */
async function upstreamHasStopped(runtime: Runtime): Promise<void> {
  const { settings, log, signal } = runtime;
  const pods = runtime.cache({ ...upstreamPodCache, namespace: settings.namespace });
  const running = () =>
    pods.list().filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed');
  await pods.start(signal);
  if (running().length === 0) return;
  const names = running().map(({ metadata }) => metadata.name);
  log.warn({ pods: names }, "staying passive until upstream OLM's pods are gone");
  await new Promise<void>((resolve) => {
    pods.onChange(() => running().length === 0 && resolve());
    onAbort(signal, resolve);
  });
  signal.throwIfAborted();
}

/** Resolves once upstream OLM has stopped. It rejects if upstream's CRDs are still in place. */
export async function awaitHandOver(runtime: Runtime): Promise<void> {
  await upstreamHasStopped(runtime);
  if (!(await hasOurCrds(runtime.client, runtime.signal))) throw new ForeignCrdsError();
}
