import type { KubeObject, Metadata } from './object.ts';
import type { CsvStatus } from './schemas/types.ts';

/** Labels that more than one part of OLM reads. */
export const LABELS = {
  managed: 'olm.managed',
  owner: 'olm.owner',
  ownerKind: 'olm.owner.kind',
  ownerNamespace: 'olm.owner.namespace',
  copiedFrom: 'olm.copiedFrom',
} as const;

/** Annotations that more than one part of OLM reads. */
export const ANNOTATIONS = {
  operatorGroup: 'olm.operatorGroup',
  operatorNamespace: 'olm.operatorNamespace',
  targetNamespaces: 'olm.targetNamespaces',
  providedApis: 'olm.providedAPIs',
  generatedBy: 'olm.generated-by',
  /** On a plan: the refused or broken versions that it passes over. */
  planBypasses: 'olm.plan-bypasses',
  skipRange: 'olm.skipRange',
  properties: 'operatorframework.io/properties',
  installedAlongsidePrefix: 'operatorframework.io/installed-alongside-',
} as const;

/** The label on every built-in object that OLM makes. */
export const MANAGED = { [LABELS.managed]: 'true' } as const;
/** The selector that finds the objects labelled `MANAGED`. */
export const MANAGED_SELECTOR = `${LABELS.managed}=true`;

/** Ownership that works across namespaces and scopes, where an owner reference cannot. */
export function ownerLabels({ kind, metadata }: KubeObject): Record<string, string> {
  return {
    [LABELS.owner]: metadata.name,
    [LABELS.ownerNamespace]: metadata.namespace ?? '',
    [LABELS.ownerKind]: kind,
  };
}

/** The owner of that kind which an object's owner labels name, if any. */
export function labelledOwner(
  { labels = {} }: Metadata,
  kind: string,
): { namespace: string; name: string } | undefined {
  const name = labels[LABELS.owner];
  const namespace = labels[LABELS.ownerNamespace];
  return name && namespace && labels[LABELS.ownerKind] === kind ? { namespace, name } : undefined;
}

/**
 * Whether a CSV is a copy, which is shown to tenants but never installed. An `olm.operatorNamespace`
 * annotation alone does not count: CSVs exported from another namespace carry one too.
 */
export function isCopiedCsv(csv: { metadata: Metadata; status?: CsvStatus | undefined }): boolean {
  return csv.metadata.labels?.[LABELS.copiedFrom] !== undefined || csv.status?.reason === 'Copied';
}

/**
 * How OLM writes, whichever program runs it. Published bundles hold fields that their kinds lack,
 * and upstream's CRDs lack some of ours.
 */
export const OLM_WRITER = { fieldManager: 'olm-ts', fieldValidation: 'Warn' } as const;
