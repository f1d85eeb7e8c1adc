import { getOrCreate, type CatalogEntry, type OperatorGroup, type Subscription } from '@olm-ts/api';
import type { Allowance } from '@olm-ts/policy';

const EXCLUDE_GLOBAL = 'olm.operatorframework.io/exclude-global-namespace-resolution';

/** Whether a namespace's OperatorGroup keeps the global catalogs out of its resolution. */
export function hidesGlobalCatalogs(groups: readonly OperatorGroup[]): boolean {
  return groups[0]?.metadata.annotations?.[EXCLUDE_GLOBAL] === 'true';
}

/** The namespaces whose CatalogSources a namespace with these OperatorGroups sees, its own first. */
export function catalogNamespaces(
  namespace: string,
  globalNamespace: string,
  groups: readonly OperatorGroup[],
): string[] {
  const seesOthers = namespace !== globalNamespace && !hidesGlobalCatalogs(groups);
  return seesOthers ? [namespace, globalNamespace] : [namespace];
}

type Entries = readonly CatalogEntry[];
/** The resolver indexes each array once, so namespaces with one allowance share theirs. */
const allowed = new WeakMap<Entries, Map<string, Entries>>();

/** The entries of a catalog that the package policy lets a namespace see. */
export function allowedEntries(entries: Entries, allowance: Allowance | undefined): Entries {
  if (!allowance) return entries;
  const known = getOrCreate(allowed, entries, () => new Map<string, Entries>());
  return getOrCreate(known, JSON.stringify(allowance.patterns), () =>
    entries.filter((entry) => allowance.allows(entry.package)),
  );
}

/** What a Subscription's status reports of the catalog that it names. */
export function sourceHealthOf({ spec, status }: Subscription) {
  return status?.catalogHealth?.find(
    ({ catalogSourceRef: { name, namespace } }) =>
      name === spec.source && namespace === spec.sourceNamespace,
  );
}

/**
 * Whether a Subscription may use the catalog that it names. It is for clients, which do not know the
 * global namespace: the status lists the catalogs that OLM sees.
 */
export function seesSource(subscription: Subscription, groups: readonly OperatorGroup[]): boolean {
  const { metadata, spec, status } = subscription;
  if (spec.sourceNamespace === metadata.namespace) return true;
  return !hidesGlobalCatalogs(groups) && (!status?.catalogHealth || !!sourceHealthOf(subscription));
}
