import type { CatalogEntry, Property } from '@olm-ts/api';

/** A catalog that the namespace can see. */
export interface ResolverCatalog {
  readonly name: string;
  /** Defaults to the resolving namespace. */
  readonly namespace?: string;
  /** Dependencies come from higher priorities first. Defaults to 0. */
  readonly priority?: number;
  /** Indexed once per array: pass the same one again, and a new one when the content changes. */
  readonly entries: readonly CatalogEntry[];
  /** Why the catalog cannot be read now. It then holds back only choices that it could change. */
  readonly unavailable?: string;
}

/** What a Subscription asks for. */
export interface SubscriptionRequest {
  /** Defaults to the package, then `<package>-2` and so on. */
  readonly name?: string;
  readonly package: string;
  /** Unset or empty means every channel, the default one first. */
  readonly channel?: string;
  /** The catalog's name. Defaults to the most preferred catalog that has the package. */
  readonly source?: string;
  readonly sourceNamespace?: string;
  readonly startingCSV?: string;
  /** The name of the operator in `installed` that this Subscription manages. */
  readonly installedCSV?: string;
  /** A version or npm-style range to stay in. Only an exact older version rolls back. */
  readonly version?: string;
  /** Keeps the installed version, if there is one. */
  readonly hold?: boolean;
  /**
   * Set while the installed version has yet to run: the versions that it is replacing, if any. Their
   * upgrades are then its own too. An entry that skips it is taken in spite of `hold`.
   */
  readonly takingOverFrom?: readonly InstalledOperator[];
  /** The upgrades, by name, that could not be installed. What they lead to may be taken instead. */
  readonly refused?: readonly string[];
  /** The upgrades, by name, that are never taken. What they lead to may be taken instead. */
  readonly excluded?: readonly string[];
  /**
   * Ignores a `skipRange` that leads back down the channel, or to the installed bundle itself. OLM
   * follows those, and then upgrades in a circle. Implied by `version`.
   */
  readonly forwardOnly?: boolean;
}

/** An operator that is in the namespace already. A `CatalogEntry` will do. */
export interface InstalledOperator {
  readonly name: string;
  readonly version: string;
  readonly properties: readonly Property[];
  /** Used when no `olm.package` property names one. */
  readonly package?: string;
  /** Why its properties cannot be trusted. This fails the group that it belongs to. */
  readonly problem?: string;
}

export interface ResolveRequest {
  /** The namespace that is resolved. Defaults to `default`. */
  readonly namespace?: string;
  readonly catalogs: readonly ResolverCatalog[];
  readonly subscriptions: readonly SubscriptionRequest[];
  readonly installed?: readonly (InstalledOperator | undefined)[];
}

export interface ResolveOptions {
  /** The steps that one group may take before it fails. Defaults to `DEFAULT_BUDGET`. */
  readonly budget?: number;
  /** Awaited between steps, so that a caller with several parties can hold each to a share of time. */
  readonly pace?: () => Promise<void>;
  readonly signal?: AbortSignal;
}
