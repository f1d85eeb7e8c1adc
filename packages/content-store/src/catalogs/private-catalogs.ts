import type { Catalog } from '@olm-ts/catalog';
import type { PullOptions } from '@olm-ts/oci';
import type { Findings, Follower } from './follower.ts';

// By content, since a catalog outlives its follower and may outlive its source's image.
const privateCatalogs = new WeakSet<Catalog>();

/** Whether a catalog was pulled with a login, or by a node after the registry refused OLM. */
export const isPrivateCatalog = (catalog: Catalog): boolean => privateCatalogs.has(catalog);

/** A follower whose catalogs are private from the moment that a login is handed out or demanded. */
export function notingLogins(follower: Follower, options: PullOptions) {
  let needsLogin = false;
  const credentials: NonNullable<PullOptions['credentials']> = async (reference) => {
    const logins = (await options.credentials?.(reference)) ?? [];
    needsLogin ||= logins.length > 0;
    return logins;
  };
  function publish(findings: Findings): void {
    if (needsLogin && findings.catalog) privateCatalogs.add(findings.catalog);
    follower.publish(findings);
  }
  return {
    follower: { ...follower, publish },
    options: { ...options, credentials },
    noteRefusal: () => void (needsLogin = true),
  };
}
