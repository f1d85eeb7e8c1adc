// The names by which other parts of OLM know what belongs to its v1 API.
import { OLM_V1_GROUP } from './kinds.ts';
import type { KubeObject } from './object.ts';

/** OLM v1's labels. */
export const V1_LABELS = {
  /** On every object of an extension, with `ownerName`. */
  ownerKind: `${OLM_V1_GROUP}/owner-kind`,
  ownerName: `${OLM_V1_GROUP}/owner-name`,
  /** On a ClusterCatalog, so that a selector can name it. */
  catalogName: `${OLM_V1_GROUP}/metadata.name`,
} as const;

/** Holds a ClusterExtension until its webhooks, cluster roles and empty CRDs have been removed. */
export const EXTENSION_FINALIZER = 'olm-ts.dev/extension-cleanup';

/** The Service, in OLM's namespace, that serves the content of ClusterCatalogs. */
export const CATALOG_SERVICE = 'catalogd-service';

/** Whether a CRD of v1's kinds is ours. Upstream's keeps our label if it is applied over ours. */
export function isOurV1Crd({ metadata: { labels, annotations } }: KubeObject): boolean {
  const isGenerated = annotations?.['controller-gen.kubebuilder.io/version'] !== undefined;
  return labels?.['app.kubernetes.io/part-of'] === 'olm-ts' && !isGenerated;
}
