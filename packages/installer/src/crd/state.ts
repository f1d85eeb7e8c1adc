import { keyOf, parseJson, recordOf, type ObjectName } from '@olm-ts/api';
import type { Crd } from './versions.ts';

export const CRD_STATE = 'olm.crd-state';
/** The `namespace` of a CRD's origin. It is a label, so that what a tenant supplied can be listed. */
export const SUPPLIED_BY = 'olm.supplied-by';

/** What is left of an upgrade once its plan has written the CRD. */
export interface PendingChange {
  /** The installs, as `namespace/name`, that have yet to do their part. */
  readonly waitingFor: readonly string[];
  readonly storage: string;
  readonly drop: readonly string[];
  readonly unserve: readonly string[];
  /** The converter is a first one, and nothing that is stored depends on it yet. */
  readonly startsConversion?: boolean | undefined;
  readonly endsConversion?: boolean | undefined;
}

/** Why objects cannot move to another storage version. */
export interface Obstacle {
  readonly kind: 'ConverterFails' | 'RewriteFails' | 'LossyConversion';
  readonly message: string;
  readonly witness?: Witness;
}

/** A value that would be lost, by its hash and that of its object's content, and when that was seen. */
export interface LossTrace {
  readonly path: string;
  readonly valueHash: string;
  readonly hash: string;
  readonly at: number;
}

/** The object that would lose a value. */
interface Witness extends ObjectName, LossTrace {
  readonly version: string;
  /** Set if it is stored in a version that is not served. Any write to it then ends the risk. */
  readonly resourceVersion?: string | undefined;
  readonly storage: string;
}

/**
 * Where a definition is from: a `package` of the global catalogs, or anything that one `namespace`
 * supplied. With neither, installs of several origins rely on it.
 */
export interface CrdOrigin {
  readonly package?: string;
  readonly namespace?: string;
}

/** What OLM records on a CRD, since the bundle that asked for it is not kept. */
export interface CrdState {
  readonly definedBy?: { readonly name: string; readonly version?: string | undefined } | undefined;
  readonly origin?: CrdOrigin | undefined;
  /** By version, the fields that the schema has only for the sake of stored objects. */
  readonly keptFields?: Readonly<Record<string, readonly string[]>> | undefined;
  readonly pending?: PendingChange | undefined;
  readonly obstacle?: Obstacle | undefined;
  /** The versions that are not served because their converter has left. */
  readonly withdrawn?: readonly string[] | undefined;
  /** The versions that are served only while the objects stored in them are checked. */
  readonly reopened?: readonly string[] | undefined;
}

/** What a CRD's `olm.crd-state` annotation and `olm.supplied-by` label say. */
export function crdStateOf(crd: Crd | undefined): CrdState {
  // Without a record nothing is dropped, so a mangled one is safe to forget.
  const state = recordOf(parseJson(crd?.metadata.annotations?.[CRD_STATE] ?? '{}'));
  const namespace = crd?.metadata.labels?.[SUPPLIED_BY];
  return namespace ? { ...state, origin: { namespace } } : state;
}

export function withState(crd: Crd, change: CrdState): Crd {
  const next = { ...crdStateOf(crd), ...change };
  const supplier = next.origin?.namespace;
  const state = JSON.stringify(supplier ? { ...next, origin: undefined } : next);
  const { [CRD_STATE]: formerState, ...annotations } = crd.metadata.annotations ?? {};
  const { [SUPPLIED_BY]: formerSupplier, ...labels } = crd.metadata.labels ?? {};
  if (state !== '{}') annotations[CRD_STATE] = state;
  if (supplier) labels[SUPPLIED_BY] = supplier;
  // The server leaves an empty map out, and a settled CRD must compare as unchanged.
  const unlessEmpty = (map: Record<string, string>) =>
    Object.keys(map).length > 0 ? map : undefined;
  const marks = { annotations: unlessEmpty(annotations), labels: unlessEmpty(labels) };
  return { ...crd, metadata: { ...crd.metadata, ...marks } };
}

/** Whether a change to a CRD waits for that install to run. */
export function waitsFor(crd: Crd | undefined, owner: ObjectName): boolean {
  return crdStateOf(crd).pending?.waitingFor.includes(keyOf(owner)) ?? false;
}

/** Records an obstacle, unless one like it is there: a server's error text differs from try to try. */
export function withObstacle(crd: Crd, obstacle: Obstacle) {
  const isKnown = crdStateOf(crd).obstacle?.kind === obstacle.kind && !obstacle.witness;
  return isKnown ? crd : withState(crd, { obstacle });
}
