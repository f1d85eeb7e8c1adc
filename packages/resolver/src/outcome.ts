import type { CatalogEntry } from '@olm-ts/api';
import type { CatalogName, Conflict, Constraint, OperatorRef } from './conflict.ts';

/** A bundle to install. */
export interface Selection {
  readonly name: string;
  readonly package: string;
  readonly channel: string;
  readonly version: string;
  readonly catalog: CatalogName;
  /** The very object that the catalog gave. */
  readonly entry: CatalogEntry;
  /** The installed CSV that it replaces. Unset on a fresh install. */
  readonly replaces?: string;
  /**
   * It is the installed bundle itself, whose `skipRange` covers its own version. OLM selects it
   * again, so it is listed, but there is nothing to install.
   */
  readonly alreadyInstalled: boolean;
  /** It is older than the CSV that it replaces, and was asked for by exact version. */
  readonly rollback: boolean;
  /** It is newer, and was asked for by exact version, but no upgrade edge leads to it. */
  readonly jump?: boolean;
  /** The `refused` versions that the channel would have installed before it, oldest first. */
  readonly bypasses?: readonly string[];
  /** The Subscriptions that it matches. With none, it is a dependency that needs a new one. */
  readonly subscriptions: readonly string[];
  /** The selected or installed operators whose requirements it meets. */
  readonly requiredBy: readonly { readonly name: string; readonly constraint: Constraint }[];
}

/** A bundle that a Subscription would have preferred, and what stands in its way. */
export type HeldBack = { readonly operator: OperatorRef; readonly message: string } & (
  | { readonly cause: 'conflict'; readonly conflict: Conflict }
  | { readonly cause: 'hold' | 'version' }
);

export interface SubscriptionOutcome {
  readonly subscription: string;
  readonly change: 'install' | 'upgrade' | 'rollback' | 'none';
  /** What the Subscription should run: a selection, or the installed CSV. */
  readonly operator: OperatorRef;
  readonly heldBack?: HeldBack;
  /** The newest bundle of the channel that lies past the Subscription's `version`. */
  readonly beyond?: OperatorRef;
  /** Set when `operator` is outside `version` and no upgrade leads into it. Says what to do. */
  readonly outOfRange?: string;
  /** Set when no upgrade leads from `operator` to what the channel offers. Says what to do. */
  readonly unreachable?: string;
}

/** Something that kept resolution from reaching an answer. */
export interface Problem {
  readonly code:
    | 'CATALOG_UNAVAILABLE'
    | 'BROKEN_CHANNEL'
    | 'INVALID_PROPERTIES'
    | 'INVALID_VERSION_RANGE'
    | 'BUDGET_EXCEEDED';
  /** Names the cause and the way out. */
  readonly message: string;
  readonly catalog?: CatalogName;
}

export interface Success {
  readonly ok: true;
  /** The bundles that were taken from catalogs, by name. */
  readonly install: readonly Selection[];
  readonly outcomes: readonly SubscriptionOutcome[];
}

export type Failure = {
  readonly ok: false;
  /** For people: what blocks, and a way out. */
  readonly message: string;
  /** In OLM's own words, which tools match in the `ResolutionFailed` condition. */
  readonly olmMessage: string;
} & (
  | { readonly reason: 'ConstraintsNotSatisfiable'; readonly conflict: Conflict }
  | {
      readonly reason: 'ErrorPreventedResolution';
      readonly conflict?: undefined;
      readonly problems: readonly Problem[];
    }
);

/** Subscriptions that a dependency, a shared API or an installed CSV ties together. */
export type Group = (Success | Failure) & {
  /** Empty only if an unmanaged CSV by itself lacks a dependency, or cannot stay. */
  readonly subscriptions: readonly string[];
  /** The installed CSVs in the group that no Subscription manages. */
  readonly unmanaged: readonly string[];
};

/** Succeeds if every group does. Otherwise it is the first failure, with the messages of all. */
export type Resolution = (Success | Failure) & { readonly groups: readonly Group[] };
