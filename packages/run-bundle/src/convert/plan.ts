import type { ClusterExtension, KubeObject, ObjectName } from '@olm-ts/api';
import type { PullOptions } from '@olm-ts/oci';
import type { ClusterOptions } from '../cluster/cluster-task.ts';

/** What a conversion does. */
export interface Conversion {
  readonly to: 'v0' | 'v1';
  /** The request that the operator has afterwards: a ClusterExtension or a Subscription. */
  readonly request: ObjectName & { readonly kind: string };
  /** The running bundle. Unknown only if there is nothing left to do. */
  readonly bundle?: string | undefined;
  /** What converts the operator when it is applied, in order. It is empty if that has been done. */
  readonly objects: readonly KubeObject[];
  readonly differences: readonly string[];
  /** The Deployments whose pods restart. */
  readonly restarts: readonly string[];
}

export interface ConvertOptions extends ClusterOptions {
  readonly to: 'v0' | 'v1';
  /** Checks and plans, and writes nothing. */
  readonly dryRun?: boolean | undefined;
  /** A ClusterCatalog, or a CatalogSource that the namespace sees. By default, one of the same image. */
  readonly catalog?: string | undefined;
  /** The namespace of the global CatalogSources. Defaults to `olm`. */
  readonly catalogNamespace?: string | undefined;
  /** Goes ahead although the CSV's Deployments were edited, which restarts them. */
  readonly discardEdits?: boolean | undefined;
  /** For reading a catalog's channels from this machine. */
  readonly pull?: PullOptions | undefined;
  /** Called before the first write. */
  readonly onPlan?: ((conversion: Conversion) => void) | undefined;
}

/** A conversion, and the extension that asks the controller for it. */
export interface Plan extends Conversion {
  readonly extension: ClusterExtension | undefined;
}

/** The first of these names that none of `taken` has. */
export function freeName(names: readonly string[], taken: readonly KubeObject[]) {
  return names.find((name) => !taken.some(({ metadata }) => metadata.name === name));
}
