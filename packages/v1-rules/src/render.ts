import {
  ANNOTATIONS,
  typeMeta,
  V1_LABELS,
  v1Kinds,
  type ClusterExtension,
  type Property,
} from '@olm-ts/api';
import {
  csvInstall,
  isOptional,
  renderBundle,
  splitBundleObjects,
  type BundleContent,
  type InstallOwner,
} from '@olm-ts/installer';
import type { ExtensionConfig } from './config.ts';
import { withCarried } from './hand-over.ts';
import type { Carried, ObjectRef, Release } from './record.ts';

/** A ClusterExtension as the owner of its objects. */
export function extensionOwner({ metadata, spec }: ClusterExtension): InstallOwner {
  const { name, uid } = metadata;
  const type = typeMeta(v1Kinds.ClusterExtension);
  const labels = { [V1_LABELS.ownerKind]: type.kind, [V1_LABELS.ownerName]: name };
  return { ...type, name, uid, namespace: spec.namespace, labels };
}

interface RenderInputs {
  readonly config: ExtensionConfig;
  /** The catalog's properties for the bundle. */
  readonly properties: readonly Property[];
  /** The releases that it takes over from, nearest first. */
  readonly previous: readonly Release[];
  readonly carried?: Carried | undefined;
}

/**
 * All that an extension writes for a bundle: `sets` for `applyObjects`, and then the components of
 * `install`. Names and pods are those of the same bundle under a Subscription, but for what only an
 * OperatorGroup and an OperatorCondition give.
 */
export function renderExtension(
  extension: ClusterExtension,
  bundle: BundleContent,
  { config: { watchNamespace, deploymentConfig }, properties, previous, carried }: RenderInputs,
) {
  const installOwner = extensionOwner(extension);
  const { name, namespace } = installOwner;
  const placed = splitBundleObjects({ ...bundle, manifests: [] }, { namespace, properties }).csv;
  const { icon, description, ...shipped } = placed.spec;
  // OLM v1 does not ask a bundle to name the only strategy that there is.
  const strategy = shipped.install.strategy || 'deployment';
  const spec = { ...shipped, install: { ...shipped.install, strategy } };
  const annotations = {
    ...placed.metadata.annotations,
    [ANNOTATIONS.operatorNamespace]: namespace,
  };
  const metadata = { name: placed.metadata.name, namespace, annotations };
  const csv = withCarried({ ...placed, spec, metadata }, carried);
  const { objects, inTarget, install } = renderBundle({ ...bundle, csv }, installOwner, {
    watchNamespace,
    config: deploymentConfig,
    env: carried && csvInstall(csv).env,
    predecessors: previous.map(({ outline }) => ({ csv: outline, owner: installOwner })),
  });

  // An extension is its own predecessor.
  const replaces = previous.length > 0 ? name : undefined;
  const toleratesMisfits =
    extension.spec.install?.preflight?.crdUpgradeSafety.enforcement === 'None';
  const owner = { ...installOwner, csv, replaces, toleratesMisfits };
  const origin = { package: bundle.package };
  const setIn = (namespace: string, owners: (typeof owner)[], manifests: typeof objects) => ({
    namespace,
    owners,
    objects: manifests.map((object) => {
      const { apiVersion, kind, metadata } = object;
      const ref: ObjectRef = { apiVersion, kind, namespace, name: metadata.name };
      // Kubernetes fills in the rules of an aggregated role, and healing must not empty them.
      const wanted = object.aggregationRule ? { ...object, rules: undefined } : object;
      return { object: wanted, ref, owner, origin, optional: isOptional(object, properties) };
    }),
  });
  const sets = [
    setIn(namespace, [owner], objects),
    ...(watchNamespace && inTarget.length > 0 ? [setIn(watchNamespace, [], inTarget)] : []),
  ];
  return { sets, install, refs: sets.flatMap((set) => set.objects.map(({ ref }) => ref)) };
}

/** What `renderExtension` gives. */
export type RenderedExtension = ReturnType<typeof renderExtension>;
