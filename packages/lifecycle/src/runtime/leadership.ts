import { kinds, OLM_GROUP, type Pod } from '@olm-ts/api';
import { Informer, onAbort, withinScope, type KubeClient } from '@olm-ts/kube';
import type { Runtime } from './context.ts';

export const LEASE_NAME = 'olm-operator';
const CRD_NAME = `${kinds.Subscription.plural}.${OLM_GROUP}`;

class ForeignCrdsError extends Error {
  override readonly name = 'ForeignCrdsError';
  readonly code = 'FOREIGN_CRDS';

  constructor() {
    super(
      `CustomResourceDefinition ${CRD_NAME} is another OLM's. It would drop version pins and part of ` +
        'every status, so nothing is reconciled. Run "olm-run olm migrate", or apply the ' +
        "controller's crds.yaml with: kubectl apply --server-side --force-conflicts -f crds.yaml",
    );
  }
}

/** Whether the cluster keeps the fields that we add to a Subscription. Upstream's CRD drops them. */
export async function hasOurCrds(client: KubeClient, signal: AbortSignal): Promise<boolean> {
  const crd = await client.get(kinds.CustomResourceDefinition, { name: CRD_NAME }, { signal });
  const { spec, status } = crd?.spec.versions[0]?.schema?.openAPIV3Schema?.properties ?? {};
  return Boolean(spec?.properties?.version && status?.properties?.observedGeneration);
}

/** Our own pods share upstream's `app` label, and add this one. */
const UPSTREAM_PODS = {
  labelSelector: 'app in (olm-operator,catalog-operator),app.kubernetes.io/part-of!=olm-ts',
  transform: ({ apiVersion, kind, metadata, status }: Pod): Pod => ({
    apiVersion,
    kind,
    metadata,
    status: { phase: status?.phase },
  }),
};

/** Upstream takes no Lease, so its pods are the only sign that it is still reconciling. */
async function upstreamHasStopped(runtime: Runtime, signal: AbortSignal): Promise<void> {
  const { client, settings, log } = runtime;
  const pods = new Informer(client, kinds.Pod, {
    ...UPSTREAM_PODS,
    namespace: settings.namespace,
    onError: runtime.errorHandlerFor(kinds.Pod),
  });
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
  await withinScope(runtime.signal, ({ signal }) => upstreamHasStopped(runtime, signal));
  if (!(await hasOurCrds(runtime.client, runtime.signal))) throw new ForeignCrdsError();
}
