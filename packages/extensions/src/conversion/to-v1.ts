// An extension takes over the operator that a CSV runs.
import { CSV_FINALIZER, EXTENSION_FINALIZER, kinds, v1Kinds } from '@olm-ts/api';
import type { ClusterExtension, ClusterServiceVersion } from '@olm-ts/api';
import { deleteEach, setFinalizer, writeStatus } from '@olm-ts/controller-kit';
import { csvOwner, renderComponents, WEBHOOK_NAME_LABEL } from '@olm-ts/installer';
import { csvCache, installPlanCache, subscriptionCache } from '@olm-ts/lifecycle/shared';
import { packageOf } from '@olm-ts/resolver';
import { extendedFrom } from '@olm-ts/tenancy';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import * as rules from '@olm-ts/v1-rules';
import { recordOf, saveRecord, type ExtensionContext } from '../extension/context.ts';
import { refusedTarget } from '../extension/policy.ts';
import { startRelease } from '../extension/release.ts';
import { keepUp, type Known } from '../extension/upkeep.ts';
import { inEffect } from '../stores.ts';
import { findApiRoles, findOwned, freeResources, refTo, transfer } from './transfer.ts';

const CSV = kinds.ClusterServiceVersion;
const CACHE_LAG_MS = 200;

/** The CSVs that an extension's package has in its namespace. */
export const csvsOf = (context: ExtensionContext, { spec }: ClusterExtension) =>
  context
    .cache(csvCache)
    .list(spec.namespace)
    .filter((csv) => packageOf(csv) === spec.source.catalog?.packageName);

/**
 * Checks the CSV's bundle as for an install, and records it as the extension's. From then on v0's
 * controllers leave the operator alone.
 * @throws Setback if it cannot be taken over now. Nothing has changed then.
 */
export async function beginTakeOver(context: ExtensionContext, extension: ClusterExtension) {
  const refused = refusedTarget(context, extension);
  if (refused && 'setback' in refused) throw refused.setback;
  const plans = context.cache(installPlanCache).list(extension.spec.namespace);
  const csv = rules.csvToTakeOver(csvsOf(context, extension), plans);
  const offer = rules.offerOfCsv(extension, csv, context.catalogs.list().map(inEffect));
  // Until it has its finalizer, whoever asked for the conversion can still delete it safely.
  const finalize = () =>
    setFinalizer(context, v1Kinds.ClusterExtension, extension, EXTENSION_FINALIZER, true);
  const change = { record: undefined, offer, takesOver: csv };
  await startRelease(context, extension, change, { wasReady: true, finalize });
}

async function takeObjects(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
  csv: ClusterServiceVersion,
): Promise<void> {
  const [from, to] = [csvOwner(csv), rules.extensionOwner(extension)];
  const { bundle } = await context.content.read(extension, record);
  const { refs, install } = rules.renderExtension(extension, bundle, {
    ...record.current,
    previous: [],
  });
  const needed = new Set(refs.map(rules.idOf));
  const ref = (object: Parameters<typeof refTo>[0]) => refTo(object, from.namespace);
  // The OperatorGroup's other grants go with the CSV, once the extension has made its own.
  const objects = (await findOwned(context, from, refs)).filter(
    (each) => !extendedFrom(each) || needed.has(rules.idOf(ref(each))),
  );

  // What only v0 makes stays for as long as these pods do, and goes with the next release.
  const components = renderComponents(install).map(({ kind, metadata }) => kind + metadata.name);
  const extras = objects
    .filter(({ kind, metadata }) => !components.includes(kind + metadata.name))
    .filter(({ metadata }) => !metadata.labels?.[WEBHOOK_NAME_LABEL])
    .map(ref);
  const inventory = rules.withObjects(record, { objects: extras, borrowedCrds: [] });
  if (inventory.objects.length > record.objects.length)
    await saveRecord(context, to.name, { ...record, ...inventory });

  await transfer(context, objects, [from, to], (each) => rules.reowning(each, from, to));
  const apiRoles = await findApiRoles(context, csv);
  await transfer(context, apiRoles, [from, to], () => rules.reowningApiRole(to, 'v1'));
}

/** Deletes the Subscriptions and then the CSV, in such a way that nothing goes with them. */
async function dismiss(context: ExtensionContext, csv: ClusterServiceVersion): Promise<void> {
  const { client, signal } = context;
  await freeResources(context, csv);
  const subscriptions = context.cache(subscriptionCache).list(csv.metadata.namespace);
  for (const each of subscriptions.filter(({ spec }) => spec.name === packageOf(csv))) {
    await setFinalizer(context, kinds.Subscription, each, UNINSTALL_FINALIZER, false);
    await deleteEach(context, kinds.Subscription, [each]);
  }
  await setFinalizer(context, CSV, csv, CSV_FINALIZER, false);
  // The operator may have made objects of any kind with the CSV as their owner.
  const { uid, deletionTimestamp } = csv.metadata;
  if (!deletionTimestamp)
    await client.delete(CSV, csv.metadata, { uid, propagationPolicy: 'Orphan', signal });
}

/** Goes on with a take-over that is on record. Resolves with the waits of a pass that must return. */
export async function finishTakeOver(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
  knowledge: Map<string, Known>,
): Promise<number[]> {
  const { client, signal } = context;
  const { name } = extension.metadata;
  const csv = await client.get(CSV, record.current.outline.metadata, { signal });
  if (csv) {
    await takeObjects(context, extension, record, csv);
    const subject = { extension, record: recordOf(context, name) ?? record };
    const { upkeep, waits } = await keepUp(context, subject, knowledge);
    if (!upkeep) return waits;
    await dismiss(context, csv);
  }
  // Upgrades start from what the status names.
  const { name: bundle, version } = record.current;
  await writeStatus(context, extension, {
    ...extension.status,
    install: { bundle: { name: bundle, version } },
  });
  // A reconciler that still saw the CSV would take its objects back.
  if (context.cache(csvCache).get(record.current.outline.metadata)) return [CACHE_LAG_MS];
  await saveRecord(context, name, { ...(recordOf(context, name) ?? record), handOver: undefined });
  const message = `Took over ${record.current.name} from its ClusterServiceVersion.`;
  context.recordEvent(extension, { type: 'Normal', reason: 'Converted', message });
  return [];
}
