import {
  ANNOTATIONS,
  getOrCreate,
  keyOf,
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import type { CopyDetail } from './copy-of.ts';

const ADMITTED = 'olm.admitted-hash';

/** All that must be remembered of a copy to know which writes it needs. */
export interface Fingerprint {
  /** The namespace of the original. */
  readonly origin: string;
  /** A whole CSV, as OLM v0 copies it, counts as `Console`. */
  readonly detail: CopyDetail;
  /** A hash of labels, annotations and spec. */
  readonly content: string;
  /** A hash of the status without its times and history. */
  readonly state: string;
  /** A hash of the whole status. */
  readonly status: string;
  /** The `content` that was asked for, if admission turned it into this. */
  readonly askedFor: string | undefined;
}

/** Copies of one original have the same fingerprint, whatever their namespace. */
export function fingerprintOf({ metadata, spec, status = {} }: ClusterServiceVersion): Fingerprint {
  const { [ADMITTED]: admitted, ...annotations } = metadata.annotations ?? {};
  const content = contentHash([metadata.labels, annotations, spec]);
  const [askedFor, became] = admitted?.split(':') ?? [];
  const { phase, reason, message } = status;
  return {
    origin:
      metadata.labels?.[LABELS.copiedFrom] ?? annotations[ANNOTATIONS.operatorNamespace] ?? '',
    detail: spec.install.spec ? 'Console' : 'Minimal',
    content,
    state: contentHash([phase, reason, message, Object.keys(status).sort()]),
    status: contentHash(status),
    askedFor: became === content ? askedFor : undefined,
  };
}

/** Whether a copy holds what is wanted, or what admission is known to make of that. */
export function hasContent(observed: Fingerprint, wanted: Fingerprint): boolean {
  return observed.content === wanted.content || observed.askedFor === wanted.content;
}

/**
 * The annotation to add to a copy that admission changed on its way in. It keeps that change from
 * being taken for an edit, also after a restart.
 */
export function admissionRecord(wanted: Fingerprint, reply: Fingerprint): Record<string, string> {
  return { [ADMITTED]: `${wanted.content}:${reply.content}` };
}

/** What is kept of a copy: a few hundred bytes, where the copy has tens of thousands. */
export interface KnownCopy extends KubeObject {
  readonly fingerprint: Fingerprint;
}

const MAX_SHARED = 4096;
const shared = new Map<string, { name: string; fingerprint: Fingerprint }>();

/** Reduces a copy to what a cache must keep of it. */
export function knownCopy(copy: ClusterServiceVersion): KnownCopy {
  const { namespace, uid, resourceVersion } = copy.metadata;
  // The copies of one original differ only in identity, so they share everything else.
  const own = { name: copy.metadata.name, fingerprint: fingerprintOf(copy) };
  if (shared.size >= MAX_SHARED) shared.clear();
  const { name, fingerprint } = getOrCreate(shared, JSON.stringify(own), () => own);
  const { apiVersion, kind } = kinds.ClusterServiceVersion;
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion }, fingerprint };
}

/** The key of the CSV that a copy was made from. */
export function originalKeyOf({ metadata, fingerprint }: KnownCopy): string {
  return keyOf({ namespace: fingerprint.origin, name: metadata.name });
}
