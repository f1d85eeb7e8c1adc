import {
  gvkOf,
  keyOf,
  type ClusterServiceVersion,
  type ObjectName,
  type Property,
} from '@olm-ts/api';
import type { ExtensionConfig } from './config.ts';

/** Names one object of an extension. One that is cluster-scoped has the extension's namespace. */
export interface ObjectRef extends ObjectName {
  readonly apiVersion: string;
  readonly kind: string;
}

/** What the pods of a release that was taken over from a CSV keep, so that none restarts. */
export interface Carried {
  /** Where the CSV's annotations differed from its bundle's. A null is one that it lacked. */
  readonly annotations: Readonly<Record<string, string | null>>;
}

/** One bundle with one configuration, which has passed its checks. */
export interface Release {
  readonly name: string;
  readonly version: string;
  readonly image?: string | undefined;
  /** The ClusterCatalog that it came from. */
  readonly catalog: string;
  /** The first chunk of its content, which outlives that catalog. */
  readonly stored: Required<ObjectName>;
  /** Who signed its image, in a sentence, if a policy asked for anyone. */
  readonly signedBy?: string | undefined;
  readonly properties: readonly Property[];
  readonly config: ExtensionConfig;
  readonly carried?: Carried | undefined;
  /** What others must know of its CSV without reading the bundle. It cannot be installed. */
  readonly outline: ClusterServiceVersion;
  /** When its first write was made. */
  readonly since: string;
  /** Tells the spec and the catalog's content that it was chosen by from any other. */
  readonly basis: string;
  /** Whether it has been ready. It is recorded only once something depends on it. */
  readonly hasRun?: boolean | undefined;
}

/**
 * What OLM has written, or is about to write, for an extension. It is kept in OLM's namespace, so
 * that whoever may edit the extension cannot forge it.
 */
export interface ExtensionRecord {
  readonly package: string;
  readonly namespace: string;
  readonly current: Release;
  /** The releases that may still have objects, nearest first. They go once `current` runs. */
  readonly previous: readonly Release[];
  /** The manifests, accounts and RBAC of all of them. Deployments and webhooks are found by label. */
  readonly objects: readonly ObjectRef[];
  /** The CRDs that somebody had installed without OLM. They are never deleted. */
  readonly borrowedCrds: readonly string[];
  /** The API that the operator is passing to. Meanwhile v0's controllers leave it alone. */
  readonly handOver?: 'v0' | 'v1' | undefined;
}

/** A chain of failed upgrades is cut to this, and the last release that ran. */
const MAX_PREVIOUS = 3;

/** Tells apart the objects of a cluster, whatever version they are read in. */
export function idOf(object: ObjectRef): string {
  return `${object.kind}.${gvkOf(object).group} ${keyOf(object)}`;
}

/** A CSV's APIs, accounts, and the names of what runs and serves. */
export function outlineOf({ apiVersion, kind, metadata, spec }: ClusterServiceVersion) {
  const { customresourcedefinitions: crds, apiservicedefinitions: apis, install } = spec;
  const { deployments = [], permissions = [], clusterPermissions = [] } = install.spec ?? {};
  const outline: ClusterServiceVersion = {
    ...{ apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } },
    spec: {
      displayName: '',
      version: spec.version,
      customresourcedefinitions: {
        owned: crds?.owned?.map(({ name, version, kind }) => ({ name, version, kind })),
        required: crds?.required?.map(({ name, version, kind }) => ({ name, version, kind })),
      },
      apiservicedefinitions: {
        owned: apis?.owned?.map(({ name, group, version, kind, deploymentName }) => {
          return { name, group, version, kind, deploymentName };
        }),
      },
      webhookdefinitions: spec.webhookdefinitions?.map(({ rules, ...webhook }) => webhook),
      install: {
        strategy: install.strategy,
        spec: {
          deployments: deployments.map(({ name, spec: { selector } }) => {
            return { name, spec: { selector, template: {} } };
          }),
          permissions: [...permissions, ...clusterPermissions].map((it) => ({ ...it, rules: [] })),
        },
      },
    },
  };
  return outline;
}

/** The `previous` of the next release. `wasReady` says whether the current one runs. */
export function releasesBeforeNext(record: ExtensionRecord | undefined, wasReady: boolean) {
  if (!record) return [];
  const outgoing = { ...record.current, hasRun: record.current.hasRun || wasReady };
  const earlier: Release[] = [outgoing, ...record.previous];
  const lastToRun = earlier.find(({ hasRun }) => hasRun);
  return earlier.filter((each, index) => index < MAX_PREVIOUS || each === lastToRun);
}

type Inventory = Pick<ExtensionRecord, 'objects' | 'borrowedCrds'>;

/** The inventory to record before the first of the `added` objects is written. */
export function withObjects(before: Inventory | undefined, added: Inventory): Inventory {
  const objects = [...(before?.objects ?? []), ...added.objects];
  return {
    objects: [...new Map(objects.map((ref) => [idOf(ref), ref])).values()],
    borrowedCrds: [...new Set([...(before?.borrowedCrds ?? []), ...added.borrowedCrds])],
  };
}

/** An outline that owns only those of its CRDs that are among `refs`. */
export function withOnlyCrds(outline: ClusterServiceVersion, refs: readonly ObjectRef[]) {
  const owned = outline.spec.customresourcedefinitions?.owned?.filter((crd) =>
    refs.some(({ name }) => name === crd.name),
  );
  return { ...outline, spec: { ...outline.spec, customresourcedefinitions: { owned } } };
}
