import type { CustomResourceDefinition } from '@olm-ts/api';
import type { Schema } from '../crd-safety/schema-walk.ts';
import type { CrdOwner } from './owner.ts';
import type { CrdOrigin } from './state.ts';

/** Who asks for a write to a CRD. Nothing that a bundle says of itself goes into `origin`. */
export interface CrdClaim {
  readonly origin: CrdOrigin;
  /** Whether it installs as an account of its namespace, which OLM only lends its rights to. */
  readonly isScoped: boolean;
}

export interface CrdWrite {
  readonly live: CustomResourceDefinition | undefined;
  readonly wanted: CustomResourceDefinition;
  /** The install that asks. A plan that was written by hand may have none. */
  readonly owner: CrdOwner | undefined;
  /** The other live installs that own it. Those in the owner's namespace are being replaced. */
  readonly others: readonly CrdOwner[];
  readonly claim?: CrdClaim | undefined;
}

/** A write to a CRD that exists. */
export type CrdChange = CrdWrite & { readonly live: CustomResourceDefinition };

/** Why an install must not start. */
export interface Refusal {
  readonly reason: string;
  /** Starts with upstream OLM's wording, where it has one. */
  readonly message: string;
  readonly remedy: string;
}

/** A look at the stored objects that a decision depends on. */
export interface Reading {
  /** The live version in which to read them. */
  readonly readAs: string;
  /** The version whose schema changes. */
  readonly version: string;
  readonly live: Schema;
  readonly wanted: Schema;
  /** `wanted` with all dropped fields kept. */
  readonly widened: Schema;
}

/** What the readings found. */
export interface StoredFacts {
  readonly hasObjects?: boolean;
  /** By version, the dropped fields that some object holds. Absent if they could not be read. */
  readonly held?: Readonly<Record<string, readonly string[]>>;
  /** The first object that the API server would newly reject, and why. */
  readonly misfit?: string | undefined;
  /** The first object that would lose a value even with dropped fields kept. */
  readonly pruned?: string | undefined;
}

/** What `decideCrdWrite` says. */
export interface CrdDecision {
  /** What to write, unless there is a refusal or `migrateFirst`. */
  readonly crd: CustomResourceDefinition;
  readonly refusals: readonly Refusal[];
  readonly warnings: readonly string[];
  /** The CRD is another operator's, so a scoped install may write it only with its own rights. */
  readonly needsOwnRights?: boolean;
  /** With `needsOwnRights`: what OLM writes itself if the definition stays as it is. */
  readonly ifOnlyUsed?: CustomResourceDefinition | undefined;
  /** The install for whose sake the live definition stays. */
  readonly staysFor?: CrdOwner;
  /** Move the objects to this version through the running converter, then decide again. */
  readonly migrateFirst?: string | undefined;
  /** Whether fields that were kept go now, since no object holds them. */
  readonly dropsKeptFields?: boolean;
  /** Decide again with the facts that these give. */
  readonly readings: readonly Reading[];
  /** Whether it also matters if there is any object at all. */
  readonly needsCount?: boolean;
}
