import type { KubeObject, PodSpec, ResourceType, Service, ServiceAccount } from '@olm-ts/api';
import type { CacheDefinition, Runtime } from '@olm-ts/controller-kit';
import type { ensureObject } from '@olm-ts/kube';

/** Who pulls an image: the controller itself, or the node of a pod. */
export interface PullPath {
  readonly way: 'direct' | 'node';
  /** Completes a sentence that starts with "because". */
  readonly because: string;
}

/** Where a catalog is. */
type Location =
  | { readonly type: 'image'; readonly image: string }
  /** A registry server that is already running. `path` is reported as it is given. */
  | { readonly type: 'address'; readonly address: string; readonly path?: PullPath }
  /** `field` is where the owner names the ConfigMap, for messages. */
  | { readonly type: 'configMap'; readonly name: string; readonly field: string }
  | { readonly type: 'invalid'; readonly problem: string };

/** A catalog and the bundles that it lists, in terms of no API. */
export interface ContentSource {
  /** Owns all that is created for the source. Its annotations also go on the catalog's pod. */
  readonly owner: KubeObject;
  /** Names the catalog's pod, Service and account. */
  readonly name: string;
  /** Holds its pull secrets, pods, Jobs and chunks. */
  readonly namespace: string;
  readonly location: Location;
  /** The catalog's directory in the image, in place of the one that its label names. */
  readonly directory?: string | undefined;
  /** A direct pull keeps the packages that lack a default channel, or one head in each channel. */
  readonly ignoresHeads?: boolean | undefined;
  readonly pullSecrets: readonly string[];
  readonly pollIntervalMs?: number | undefined;
  /** Why `auto` must leave every pull to a node. It completes a sentence after "because". */
  readonly needsNode?: string | undefined;
  readonly pod: Pick<PodSpec, 'nodeSelector' | 'tolerations' | 'affinity' | 'priorityClassName'> & {
    /** By default, the namespace's pod security level. */
    readonly securityContextConfig?: 'legacy' | 'restricted' | undefined;
    readonly memoryTarget?: string | number | undefined;
  };
}

/** How content may be fetched, and how much of it may be kept. */
export interface StorePolicy {
  /** Where OLM itself runs, and keeps its Lease. */
  readonly namespace: string;
  /** Catalogs here are an administrator's, and are visible in every namespace. */
  readonly globalCatalogNamespace: string;
  /** Whether images are pulled by this process, through a node, or whichever is safe. */
  readonly pull: 'auto' | 'direct' | 'node';
  /** Hosts that `auto` may pull from directly for a catalog in any namespace. */
  readonly allowedRegistries: readonly string[];
  /** Hosts that are reached over plain HTTP. */
  readonly insecureRegistries: readonly string[];
  /** The controller's own image, which unpacks bundles and serves catalogs on the node path. */
  readonly helperImage?: string;
  /** The pod in `namespace` that this process runs in. Pods of `helperImage` get its pull secrets. */
  readonly ownPod?: string;
  /** Keeps catalogs across restarts, so that only changed images are pulled and changed files parsed. */
  readonly catalogCacheDirectory?: string | undefined;
  /** What the files of all catalogs may take together, in the whole process. */
  readonly catalogDiskMiB?: number | undefined;
  /** What the catalogs outside the global namespace may hold: in each namespace, and together. */
  readonly catalogRoomMiB: Readonly<
    Record<'memory' | 'disk', { readonly perNamespace: number; readonly total: number }>
  >;
}

/** What the store needs of the process that it runs in. */
export interface StoreRuntime extends Pick<
  Runtime,
  'client' | 'log' | 'signal' | 'cache' | 'peek' | 'errorHandlerFor'
> {
  readonly settings: StorePolicy;
  /** The kind of the sources' owners. What other kinds own is left alone. */
  readonly ownerType: ResourceType;
  /** Whether each namespace but the global one gets only a share of memory, disk and time. */
  readonly limitsTenants: boolean;
  /** Of the objects that OLM manages. They are passed in so that no second watch is opened. */
  readonly serviceCache: CacheDefinition<Service>;
  readonly serviceAccountCache: CacheDefinition<ServiceAccount>;
  /** Writes under the process's own field manager. */
  readonly ensureObject: typeof ensureObject;
}
