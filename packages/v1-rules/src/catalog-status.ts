import { datedConditions, timestamp, type ClusterCatalog } from '@olm-ts/api';
import type { Undated } from './deprecations.ts';

type Status = NonNullable<ClusterCatalog['status']>;

/** What is known of a ClusterCatalog's content. */
export interface CatalogFacts {
  /** The image that is served, by digest where that is known. Undefined while there is no content. */
  readonly resolvedRef: string | undefined;
  /** Why it cannot be read now. */
  readonly problem: string | undefined;
  /** Why packages were left out of the content. */
  readonly flaws: readonly string[];
  /** If an image policy covers it. */
  readonly signature?: { readonly reason: string; readonly message: string } | undefined;
  readonly baseUrl: string;
}

const SHOWN_FLAWS = 3;

/** What an image policy found of a catalog or a bundle. */
export function signatureCondition({
  reason,
  message,
}: NonNullable<CatalogFacts['signature']>): Undated {
  return {
    type: 'SignatureVerified',
    status: reason === 'Signed' ? 'True' : 'False',
    reason,
    message,
  };
}

function conditionsOf({ spec }: ClusterCatalog, facts: CatalogFacts): Undated[] {
  const { resolvedRef, problem, flaws, signature } = facts;
  const progressing = (reason: string, message: string) =>
    ({ type: 'Progressing', status: 'True', reason, message }) as const;
  const notServing = (reason: string, message: string) =>
    ({ type: 'Serving', status: 'False', reason, message }) as const;
  if (spec.availabilityMode === 'Unavailable') {
    const message = 'Catalog availability mode is set to Unavailable';
    return [progressing('Succeeded', message), notServing('UserSpecifiedUnavailable', message)];
  }
  const leftOut =
    flaws.length > 0
      ? `, but for ${flaws.length} problem(s): ${flaws.slice(0, SHOWN_FLAWS).join(' ')}`
      : '';
  const stored = `Successfully unpacked and stored content from resolved source${leftOut}`;
  const message = 'Serving desired content from resolved source';
  return [
    problem ? progressing('Retrying', problem) : progressing('Succeeded', stored),
    resolvedRef
      ? { type: 'Serving', status: 'True', reason: 'Available', message }
      : notServing('Unavailable', 'No content has been read yet.'),
    ...(signature ? [signatureCondition(signature)] : []),
  ];
}

/** A ClusterCatalog's status. Undefined while it loads, so that a restart causes no write. */
export function catalogStatus(
  catalog: ClusterCatalog,
  facts: CatalogFacts,
  now: Date,
): Status | undefined {
  const { metadata, spec, status } = catalog;
  const isOff = spec.availabilityMode === 'Unavailable';
  const ref = isOff ? undefined : facts.resolvedRef;
  if (!isOff && !ref && !facts.problem) return undefined;
  const wanted = conditionsOf(catalog, facts).map((each) => ({
    ...each,
    observedGeneration: metadata.generation,
  }));
  const conditions = datedConditions(wanted, status?.conditions, now);
  if (!ref) return { conditions };
  const since = status?.resolvedSource?.image.ref === ref ? status.lastUnpacked : undefined;
  return {
    conditions,
    resolvedSource: { type: 'Image', image: { ref } },
    urls: { base: facts.baseUrl },
    lastUnpacked: since ?? timestamp(now),
  };
}
