import {
  ANNOTATIONS,
  gvkOf,
  type ClusterServiceVersion,
  type KubeObject,
  type Manifest,
  type Property,
  type ResourceType,
} from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { componentLabels } from '../csv/component-labels.ts';
import { generatedRbac } from './generated-rbac.ts';

/** The parts of a bundle that are installed. */
export type BundleContent = Pick<Bundle, 'package' | 'csv' | 'manifests' | 'properties'>;

/** Where a bundle is installed, and over what. */
export interface Placement {
  readonly namespace: string;
  /** The CSV that this one upgrades. Defaults to what the bundle says. */
  readonly replaces?: string | undefined;
  /** The catalog's properties for the bundle. Defaults to the bundle's own. */
  readonly properties?: readonly Property[] | undefined;
}

/** Whether an object is of a kind, in any version. A custom resource may also be called `Role`. */
export function isKind<T extends KubeObject>(
  object: KubeObject,
  type: ResourceType<T>,
): object is T {
  return object.kind === type.kind && gvkOf(object).group === type.group;
}

/** Tells apart the objects that one CSV brings. */
export function identityOf({ kind, metadata }: KubeObject): string {
  return `${kind}/${metadata.name}`;
}

/** Without what only a server may set, which is common in manifests exported from a cluster. */
function asNew<T extends KubeObject>(object: T, extraLabels: Record<string, string>): T {
  const { status, ...rest } = object as T & { status?: unknown };
  const { name, labels, annotations } = object.metadata;
  return { ...rest, metadata: { name, labels: { ...labels, ...extraLabels }, annotations } } as T;
}

/** Keeps the first of several objects with one identity, as one plan step stands for one object. */
export function distinctAndNew(
  objects: readonly Manifest[],
  labels: Record<string, string>,
  seen = new Set<string>(),
): Manifest[] {
  return objects
    .filter((object) => !seen.has(identityOf(object)) && seen.add(identityOf(object)))
    .map((object) => asNew(object, labels));
}

/** As `bundleObjects`, with its three parts apart. */
export function splitBundleObjects(bundle: BundleContent, placement: Placement) {
  const {
    namespace,
    replaces = bundle.csv.spec.replaces,
    properties = bundle.properties,
  } = placement;
  const labels = componentLabels(bundle.package, namespace);
  const { metadata, spec, ...typeFields } = asNew(bundle.csv, labels);
  const annotations = {
    ...metadata.annotations,
    [ANNOTATIONS.properties]: JSON.stringify({ properties }),
  };
  const csv: ClusterServiceVersion = {
    ...typeFields,
    metadata: { ...metadata, namespace, annotations },
    spec: { ...spec, replaces: replaces || undefined },
  };
  const seen = new Set<string>();
  const manifests = distinctAndNew(bundle.manifests, labels, seen);
  return { csv, manifests, generated: distinctAndNew(generatedRbac(csv), labels, seen) };
}

/** What a plan for this bundle writes: its CSV, its other manifests, then the generated RBAC. */
export function bundleObjects(bundle: BundleContent, placement: Placement): Manifest[] {
  const { csv, manifests, generated } = splitBundleObjects(bundle, placement);
  return [csv, ...manifests, ...generated];
}
