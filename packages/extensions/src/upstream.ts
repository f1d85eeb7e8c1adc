import { isOurV1Crd, keyOf, kinds, v1Kinds, type Deployment } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import type { Runtime } from '@olm-ts/lifecycle';
import { crdCache } from '@olm-ts/lifecycle/shared';

const USUAL_NAMESPACES = ['olmv1-system', 'openshift-operator-controller'];

const upstreamCache = defineCache(kinds.Deployment, {
  fieldSelector: 'metadata.name=operator-controller-controller-manager',
  transform: ({ apiVersion, kind, metadata, spec, status }) => ({
    ...{ apiVersion, kind, metadata: { ...metadata, annotations: undefined } },
    runs: spec?.replicas !== 0 || Boolean(status?.replicas),
  }),
});

/** Tells whether upstream's v1 controller runs. Two controllers must not act on one extension. */
export async function watchUpstream(runtime: Runtime) {
  const { client, settings, log, signal } = runtime;
  const { plural, group } = v1Kinds.ClusterExtension;
  const name = { name: `${plural}.${group}` };
  const deployments = runtime.cache(upstreamCache);
  const [atStart] = await Promise.all([
    client.get(kinds.CustomResourceDefinition, name, { metadataOnly: true, signal }),
    deployments.start(signal),
  ]);
  // Any tenant can give a Deployment that name, but only upstream's installer brings its CRDs.
  function counts({ metadata: { namespace } }: Pick<Deployment, 'metadata'>): boolean {
    const crd = runtime.peek(crdCache).get(name) ?? atStart;
    const isTrusted = [...USUAL_NAMESPACES, settings.namespace].includes(namespace);
    return isTrusted || (crd !== undefined && !isOurV1Crd(crd));
  }
  deployments.onChange((current, previous) => {
    if (!current?.runs || previous?.runs || !counts(current)) return;
    const deployment = keyOf(current.metadata);
    log.warn({ deployment }, "leaving ClusterExtensions and ClusterCatalogs to upstream's OLM v1");
  });
  return {
    isRunning: () => deployments.list().some((each) => each.runs && counts(each)),
    onChange: (listener: () => void) => deployments.onChange(listener),
  };
}
