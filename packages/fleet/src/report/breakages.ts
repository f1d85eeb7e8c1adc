import {
  ANNOTATIONS,
  parseJson,
  recordOf,
  type ClusterServiceVersion,
  type KubeObject,
  type Property,
} from '@olm-ts/api';
import { removedApiUses } from '@olm-ts/bundle';

const MAX_KUBERNETES = 'operatorhub.io/ui-metadata-max-k8s-version';
const MAX_OPENSHIFT = 'olm.maxOpenShiftVersion';
/** OpenShift 4.6 is Kubernetes 1.19, and each release since has moved both by one. */
const OPENSHIFT_OFFSET = 13;

/** The `N` of a version `<major>.N`, whatever follows it. */
export function minorOf(version: unknown, major = 1): number | undefined {
  const [, found, minor] = /^\s*"?v?(\d+)\.(\d+)/.exec(String(version)) ?? [];
  return Number(found) === major ? Number(minor) : undefined;
}

interface Content {
  readonly csv: ClusterServiceVersion;
  readonly manifests: readonly KubeObject[];
  readonly properties?: readonly Property[];
}

function declaredMaxima({ csv, properties = [] }: Content): unknown[] {
  const { annotations = {} } = csv.metadata;
  const planned = recordOf(parseJson(annotations[ANNOTATIONS.properties] ?? '')).properties;
  const written = parseJson(annotations['olm.properties'] ?? '');
  return [properties, planned, written]
    .flat()
    .map(recordOf)
    .filter(({ type }) => type === MAX_OPENSHIFT)
    .map(({ value }) => value);
}

/** What of a bundle stops working when Kubernetes goes from minor version `from` to `to`. */
export function breakagesOf(content: Content, { from, to }: { from: number; to: number }) {
  const { csv, manifests } = content;
  const removed = removedApiUses(csv, manifests)
    .filter(({ isCertain, removedIn }) => {
      const minor = minorOf(removedIn) ?? 0;
      return isCertain && minor > from && minor <= to;
    })
    .map((use) => `${use.subject} needs ${use.apiVersion}, which ${use.removedIn} removes.`);
  const openShift = declaredMaxima(content)
    .flatMap((value) => minorOf(value, 4) ?? [])
    .filter((minor) => minor + OPENSHIFT_OFFSET < to)
    .map((minor) => `It supports up to OpenShift 4.${minor}, or 1.${minor + OPENSHIFT_OFFSET}.`);
  const highest = minorOf(csv.metadata.annotations?.[MAX_KUBERNETES]) ?? Infinity;
  const declared = highest < to ? [`It supports up to Kubernetes 1.${highest}.`] : [];
  return [...new Set([...removed, ...openShift, ...declared])];
}
