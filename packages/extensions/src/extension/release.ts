import { timestamp, type ClusterExtension, type ClusterServiceVersion } from '@olm-ts/api';
import { describeRefusals } from '@olm-ts/applier';
import { claimConflict, claimOf, type Claim } from '@olm-ts/installer';
import type { Refusal } from '@olm-ts/installer/crd';
import { csvCache, installPlanCache, namespaceCache } from '@olm-ts/lifecycle/shared';
import * as rules from '@olm-ts/v1-rules';
import { extensionInstalls } from '../installs.ts';
import { borrowedCrdsOf, checkRelease } from './check.ts';
import { inCluster, saveRecord, writerFor, type ExtensionContext } from './context.ts';

/** What an extension is to move to: another bundle, an `earlier` one, or its own with another configuration. */
export type Change =
  | {
      readonly record: rules.ExtensionRecord | undefined;
      readonly offer: rules.Offer;
      /** The CSV that runs that bundle now, and whose objects the extension is to have. */
      readonly takesOver?: ClusterServiceVersion;
    }
  | {
      readonly record: rules.ExtensionRecord;
      readonly offer?: undefined;
      readonly takesOver?: undefined;
      readonly earlier?: rules.Release;
    };

function refuse(refusals: readonly Refusal[]): void {
  const reason = refusals[0]?.reason;
  if (!reason) return;
  const progress = reason === 'InvalidConfiguration' ? reason : 'Retrying';
  throw new rules.Setback(reason, describeRefusals(refusals), { progress });
}

/** Throws unless the namespaces can take objects, and OLM sees all that they hold. */
export function requireNamespaces(context: ExtensionContext, names: (string | undefined)[]): void {
  for (const name of names.filter((each) => each !== undefined)) {
    const namespace = context.cache(namespaceCache).get({ name });
    if (!namespace || namespace.metadata.deletionTimestamp) {
      const state = namespace ? 'is being deleted. Once it has gone, create' : 'not found. Create';
      const message = `namespace "${name}" ${state} it with: kubectl create namespace ${name}`;
      throw new rules.Setback('NamespaceNotFound', message);
    }
    const excess = context.shares.excessIn(name);
    if (excess) throw new rules.Setback('NamespaceOverShare', excess);
  }
}

/** Takes what no other install holds. Nothing is awaited, so that no two take the same. */
function stake(
  context: ExtensionContext,
  name: string,
  wanted: Claim,
  { record, takesOver }: Change,
) {
  const held = record && rules.claimOfRecord(name, record);
  const csvs = context
    .cache(csvCache)
    .list()
    .filter(({ metadata }) => metadata.uid !== takesOver?.metadata.uid);
  const plans = context
    .cache(installPlanCache)
    .list()
    .filter((plan) => !(takesOver && rules.isIdle(plan)));
  const others = [
    ...extensionInstalls(context).flatMap((each) => (each.name === name ? [] : each.claim)),
    ...rules.claimsOfV0(csvs, plans),
  ];
  const apis = wanted.apis.filter((api) => !held?.apis.includes(api));
  const conflict = claimConflict(held ? { holder: wanted.holder, apis } : wanted, others);
  refuse(conflict ? [conflict] : []);
  context.claims.set(name, wanted);
}

async function contentFor(
  { content }: ExtensionContext,
  extension: ClusterExtension,
  change: Change,
) {
  if (!change.offer) {
    const { record, earlier } = change;
    const stored = earlier
      ? content.readForInstall(extension, { ...record, current: earlier })
      : content.read(extension, record);
    return { ...(earlier ?? record.current), ...(await stored) };
  }
  const { offer } = change;
  const { name, version, image, properties } = offer.entry;
  const catalog = offer.from.source.metadata.name;
  const fetched = await content.fetch(extension, catalog, offer.entry);
  const basis = rules.basisOf(extension, offer);
  return { name, version, image, properties, catalog, basis, ...fetched };
}

/**
 * Fetches and checks a release, and records it as the current one. `upkeep` then writes it.
 * `wasReady` says whether the one before it runs.
 * @throws Setback if it cannot be had now. Nothing has changed then.
 */
export async function startRelease(
  context: ExtensionContext,
  extension: ClusterExtension,
  change: Change,
  { wasReady, finalize }: { wasReady: boolean; finalize: () => Promise<unknown> },
): Promise<rules.RenderedExtension> {
  const { record, takesOver } = change;
  const { name } = extension.metadata;
  const { namespace, source } = extension.spec;
  const packageName = source.catalog?.packageName ?? '';
  const { bundle, ...chosen } = await contentFor(context, extension, change);
  const config = await rules.readConfig(extension, bundle.csv);
  const { watchNamespace } = config;
  requireNamespaces(context, [namespace, watchNamespace]);

  const previous = rules.releasesBeforeNext(record, wasReady);
  const { properties } = chosen;
  const rendered = rules.renderExtension(extension, bundle, { config, properties, previous });
  const install = await inCluster(context, rendered.install);
  const candidate = {
    ...{ extension, install, watchNamespace, sets: rendered.sets, package: packageName },
    properties: rules.withDeclaredApis(properties, install.csv),
    writer: writerFor(context, extension, previous),
    takesOver,
  };
  const wanted = claimOf(`${extension.kind} ${name}`, install.csv, packageName);
  if (takesOver) rules.checkUnedited(extension, takesOver, bundle.csv);
  stake(context, name, wanted, change);
  try {
    refuse(await checkRelease(context, candidate));
    const current = {
      ...chosen,
      config,
      outline: rules.outlineOf(install.csv),
      since: timestamp(new Date()),
      hasRun: takesOver && true,
      carried: takesOver && rules.carriedFrom(takesOver, install.csv),
    };
    const next = {
      package: packageName,
      namespace,
      current,
      previous,
      handOver: takesOver && ('v1' as const),
    };
    const added = { objects: rendered.refs, borrowedCrds: borrowedCrdsOf(context, candidate) };
    await finalize();
    await saveRecord(context, name, { ...next, ...rules.withObjects(record, added) });
  } finally {
    context.claims.delete(name);
  }
  return rendered;
}
