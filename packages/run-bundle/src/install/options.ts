import type { PullOptions } from '@olm-ts/oci';
import type { Targets } from '@olm-ts/tenancy';
import type { ClusterOptions } from '../cluster/cluster-task.ts';
import type { OlmKind } from '../cluster/detect-olm.ts';
import type { TaskOptions } from '../task.ts';
import type { Decision } from './decide.ts';
import type { ServerOptions } from './upstream-server.ts';

/** What decides the objects of an install, with or without a cluster. */
export interface BundleOptions extends TaskOptions {
  /** Defaults to the client's. */
  readonly namespace?: string | undefined;
  /** `AllNamespaces`, `OwnNamespace`, `SingleNamespace=<a>` or `MultiNamespace=<a>,<b>`. */
  readonly installMode?: string | undefined;
  /** A catalog image or directory in which to find the bundle's dependencies. */
  readonly index?: string | undefined;
  readonly pull?: PullOptions | undefined;
}

export interface RunOptions extends BundleOptions, ClusterOptions {
  /** Creates the namespace, and those that `installMode` names, if they are missing. */
  readonly createNamespace?: boolean | undefined;
  /**
   * Removes the installed version and installs the bundle afresh, where the call would otherwise be
   * refused, or the operator is unhealthy or says Upgradeable=False. CRDs and custom resources stay.
   */
  readonly force?: boolean | undefined;
  /** Which OLM the cluster has. By default that is detected. */
  readonly home?: OlmKind | undefined;
  /** On a sandbox, dry runs are of no use, and so is waiting for what an operator would create. */
  readonly sandboxed?: boolean | undefined;
  readonly server?: ServerOptions | undefined;
}

export interface RunResult {
  readonly action: Decision['action'];
  readonly package: string;
  readonly csv: string;
  readonly namespace: string;
  readonly targets: Targets;
  /** With `none`, nothing manages the operator once the call has returned. */
  readonly home: OlmKind;
  readonly subscription: string;
  /** The other CSVs that the bundle's plan installed. */
  readonly dependencies: readonly string[];
  /** What the plan created, and the operators' Deployments. */
  readonly objects: readonly { readonly kind: string; readonly name: string }[];
}
