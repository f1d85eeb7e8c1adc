import type {
  ClusterServiceVersion,
  CustomResourceDefinition,
  Deployment,
  EnvVar,
  GroupVersionKind,
  KubeObject,
  LabelSelector,
  ObjectName,
  ResourceType,
  SubscriptionConfig,
} from '@olm-ts/api';
import type { RbacView } from '../csv/rule-coverage.ts';
import type { InstallOwner, OwnerName } from '../owner.ts';
import type { ProxySettings } from './config.ts';
import type { Conversion } from './registrations.ts';

/** One version of an operator, and the object that it belongs to. */
export interface Revision {
  /** Read only as the bundle's description of the operator. It need not be in the cluster. */
  readonly csv: ClusterServiceVersion;
  readonly owner: InstallOwner;
  /** Set in every container, over what `config` sets. */
  readonly env?: readonly EnvVar[] | undefined;
}

/** Everything that decides what an operator's objects look like. */
export interface Install extends Revision {
  /** The versions that it replaces, nearest first. */
  readonly predecessors: readonly Revision[];
  /** The other owners of its kind in its namespace, whose objects it must not take. */
  readonly rivals: readonly OwnerName[];
  /** Where its admission webhooks apply. By default, everywhere. */
  readonly namespaceSelector?: LabelSelector | undefined;
  /**
   * Whether its webhook servers get the bindings of an aggregated API, as under OLM v0. They are
   * `kept` in place, or only `tried` at install, by an account that may not be able to grant them.
   */
  readonly webhookDelegation?: 'kept' | 'tried' | undefined;
  readonly config?: SubscriptionConfig | undefined;
  readonly proxy?: ProxySettings | undefined;
}

/**
 * `inherited` is a Deployment that OLM v0 made for this owner and that needs only our hash. Edits by
 * hand never make one `stale`: only a change in what is asked for does.
 */
export type Drift = 'none' | 'inherited' | 'stale';

/** An object that an install needs, beside the one that was observed under its name. */
export interface Component<T extends KubeObject = KubeObject> {
  readonly type: ResourceType<T>;
  readonly desired: T;
  readonly live: T | undefined;
}

/** A Service, or an RBAC object. */
export interface Support extends Component {
  /** The install goes on if it is refused. */
  readonly optional?: boolean;
  /** The same under another name, should a stranger turn out to have this one. */
  readonly renamed?: KubeObject;
}

/** A Deployment, and how far the live one is from it. */
export interface Workload extends Component<Deployment> {
  readonly drift: Drift;
  /** What was probably asked of it last, should it bear no record of that. */
  readonly previous: () => Deployment;
}

export interface Registration extends Component {
  /** It stays as it is, or absent, until our Deployment can answer in place of an earlier version's. */
  readonly deferred: boolean;
  /** It passes over the operator's own pods, which could not start otherwise. */
  readonly exempts?: boolean;
}

export interface CrdConversion {
  readonly crd: CustomResourceDefinition;
  readonly desired: Conversion;
}

/** All that an install needs, beside what was observed. */
export interface Components {
  readonly supports: Support[];
  readonly workloads: Workload[];
  /** Webhook configurations and APIServices. */
  readonly registrations: Registration[];
  /** Only those that must change. */
  readonly conversions: CrdConversion[];
  /** What the install, or a version before it, made and no longer needs. */
  readonly leftovers: { readonly type: ResourceType; readonly live: KubeObject }[];
}

/** What is kept of a certificate Secret. */
export interface CertificateSummary {
  /** PEM. */
  readonly ca: string;
  readonly rotateAt: Date;
}

/** What was observed of a cluster. The decisions about an install read it and nothing else. */
export interface ClusterView {
  get<T extends KubeObject>(type: ResourceType<T>, name: ObjectName): T | undefined;
  /** The objects of a type whose owner labels name any owner in `namespace`. */
  labelledFor<T extends KubeObject>(type: ResourceType<T>, namespace: string): T[];
  /** Undefined if that Secret is missing or unusable. */
  certificate(secret: ObjectName): CertificateSummary | undefined;
  readonly account: (name: ObjectName) => KubeObject | undefined;
  /** Whether discovery lists a kind. */
  serves(api: GroupVersionKind): boolean;
  readonly rbac: RbacView;
  /** The server's `gitVersion`. It is read only for a CSV with a `minKubeVersion`. */
  readonly serverVersion?: string | undefined;
}

/** A cluster in which nothing exists yet. */
export const EMPTY_CLUSTER: ClusterView = {
  get: () => undefined,
  labelledFor: () => [],
  certificate: () => undefined,
  account: () => undefined,
  serves: () => false,
  rbac: { bindings: () => [], rules: () => undefined },
};
