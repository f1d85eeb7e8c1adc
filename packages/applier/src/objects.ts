import type { ClusterServiceVersion, Manifest } from '@olm-ts/api';
import type { InstallOwner, OwnerName } from '@olm-ts/installer';
import type { CrdOrigin } from '@olm-ts/installer/crd';
import type { KubeClient } from '@olm-ts/kube';

/** A cluster, and the signal that ends the work on it. */
export interface Access {
  readonly client: KubeClient;
  readonly signal: AbortSignal;
}

/** What objects are written for: a CSV, or any other kind that asks for a bundle. */
export interface Owner extends InstallOwner {
  /** Its bundle's description of the operator, which need not be an object of the cluster. */
  readonly csv: ClusterServiceVersion;
  /** The name of the owner whose objects it takes over. */
  readonly replaces?: string | undefined;
  /** Its CRDs may be written although stored objects would not pass them. No value is lost. */
  readonly toleratesMisfits?: boolean | undefined;
  /** The objects are written for it, but do not come from its bundle. */
  readonly isAddedTo?: boolean | undefined;
}

/** One object to write. */
export interface PlannedObject {
  readonly object: Manifest;
  readonly owner?: Owner | undefined;
  /** Skipped if the cluster does not serve its kind. */
  readonly optional?: boolean | undefined;
  /** Written as it is given, and left alone if it exists. */
  readonly createOnly?: boolean | undefined;
  /** An earlier attempt has written it. */
  readonly done?: boolean | undefined;
  /** Where a CRD is from. By default, the namespace itself. */
  readonly origin?: CrdOrigin | undefined;
}

/** Objects to write into one namespace, and the owners whose operators they install. */
export interface ObjectSet<T extends PlannedObject = PlannedObject> {
  readonly namespace: string;
  readonly owners: readonly Owner[];
  readonly objects: readonly T[];
}

/** What only the API that the owners belong to can tell. */
export interface OwnerApi {
  readonly kind: string;
  /** The kind as messages spell it. */
  readonly shortName: string;
  exists(owner: OwnerName): boolean;
  /** The owner that `owner.replaces` names, if it exists. */
  readPredecessor(owner: Owner): Promise<Owner | undefined>;
}

/** Who writes. `client` is OLM's own, which writes the CRDs that are an operator's to define. */
export interface Writer extends Access {
  readonly api: OwnerApi;
  /** The client that writes everything else. */
  readonly installer: KubeClient;
  /** Creates a `createOnly` object, in place of `installer.create`. */
  readonly create?: (object: Manifest) => Promise<Manifest>;
  /** Most objects exist already, so each is read before it is created. A settled one costs no write. */
  readonly readsFirst?: boolean | undefined;
  readonly onWarning?: (warning: string) => void;
}

/** A writer at work on one set of objects. */
export type Writing = Writer & { readonly namespace: string; readonly dryRun: boolean };
