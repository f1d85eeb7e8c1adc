import { byName, compareText, keyOf } from '@olm-ts/api';
import type { CatalogName } from '../conflict.ts';
import type { Problem } from '../outcome.ts';
import type { ResolverCatalog, SubscriptionRequest } from '../request.ts';
import { indexOf } from './catalog-index.ts';
import type { Channel } from './channel.ts';

export interface VisibleCatalog extends ResolverCatalog {
  readonly id: CatalogName;
}

/** Higher priority first, then the resolving namespace's own, then by name. */
export function rankCatalogs(
  catalogs: readonly ResolverCatalog[],
  namespace: string,
): VisibleCatalog[] {
  const isOwn = ({ id }: VisibleCatalog) => Number(id.namespace === namespace);
  return catalogs
    .map((each) => ({ ...each, id: { name: each.name, namespace: each.namespace ?? namespace } }))
    .sort(
      (a, b) =>
        (b.priority ?? 0) - (a.priority ?? 0) ||
        isOwn(b) - isOwn(a) ||
        byName(a, b) ||
        compareText(a.id.namespace, b.id.namespace),
    );
}

/** The catalog that a Subscription names or, if it leaves that open, the best that can serve it. */
export function catalogFor(
  { source, sourceNamespace, package: packageName, channel }: SubscriptionRequest,
  ranked: readonly VisibleCatalog[],
): VisibleCatalog | undefined {
  const named = ranked.filter(
    ({ name, namespace = sourceNamespace }) =>
      (source ?? name) === name && (sourceNamespace ?? namespace) === namespace,
  );
  const channelsIn = ({ entries }: VisibleCatalog) => indexOf(entries).channelsOf(packageName);
  const mayServe = (catalog: VisibleCatalog) =>
    catalog.unavailable !== undefined ||
    channelsIn(catalog).some(({ name }) => !channel || name === channel);
  return named.find(mayServe) ?? named.find((each) => channelsIn(each).length > 0) ?? named[0];
}

export function unavailableCatalog({ id, unavailable }: VisibleCatalog): Problem {
  return {
    code: 'CATALOG_UNAVAILABLE',
    catalog: id,
    message: `error using catalogsource ${keyOf(id)}: ${unavailable}`,
  };
}

export function brokenChannel({ id }: VisibleCatalog, channel: Channel): Problem {
  return {
    code: 'BROKEN_CHANNEL',
    catalog: id,
    message:
      `Channel ${channel.name} of package ${channel.package} in catalog ${keyOf(id)} has no ` +
      `upgrade order: ${channel.defect}. Correct its "replaces" and "skips", or use another channel.`,
  };
}
