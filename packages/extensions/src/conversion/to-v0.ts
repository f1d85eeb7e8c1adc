// An extension gives its operator to a new CSV, which the Subscription then finds installed.
import { CSV_FINALIZER, kinds, MANAGED, v1Kinds } from '@olm-ts/api';
import type { ClusterExtension, ClusterServiceVersion, KubeObject } from '@olm-ts/api';
import { applyObjects, csvApi } from '@olm-ts/applier';
import { deleteEach } from '@olm-ts/controller-kit';
import { csvOwner, identityOf, isKind } from '@olm-ts/installer';
import * as shared from '@olm-ts/lifecycle/shared';
import { admit } from '@olm-ts/tenancy';
import { objectSetOfBundles, ownerOfCsv } from '@olm-ts/v0-rules';
import * as rules from '@olm-ts/v1-rules';
import { saveRecord, type ExtensionContext } from '../extension/context.ts';
import { refusedTarget } from '../extension/policy.ts';
import { recordName } from '../records.ts';
import { csvsOf } from './to-v1.ts';
import { findApiRoles, findOwned, transfer, type Found } from './transfer.ts';

const CSV = kinds.ClusterServiceVersion;
const RBAC = [kinds.Role, kinds.RoleBinding, kinds.ClusterRole, kinds.ClusterRoleBinding];

/** The Subscriptions that an extension's package has in its namespace. */
export const subscriptionsOf = (context: ExtensionContext, { spec }: ClusterExtension) =>
  context
    .cache(shared.subscriptionCache)
    .list(spec.namespace)
    .filter((each) => each.spec.name === spec.source.catalog?.packageName)
    .filter(({ metadata }) => !metadata.deletionTimestamp);

/** What a plan would write for the extension's bundle. The CSV has what its pods were made with. */
async function planned(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
) {
  const { namespace, current } = record;
  const { bundle } = await context.content.read(extension, record);
  const set = objectSetOfBundles([{ ...bundle, properties: current.properties }], namespace);
  const [first, ...objects] = set.objects;
  const shipped = rules.withCarried(first?.object as ClusterServiceVersion, current.carried);
  const admission = admit(shipped, namespace, shared.tenancyView(context));
  const metadata = {
    ...shipped.metadata,
    annotations: admission.annotations,
    labels: { ...shipped.metadata.labels, ...MANAGED },
    finalizers: [CSV_FINALIZER],
  };
  return { bundle, admission, csv: { ...shipped, metadata }, objects };
}

/**
 * Records that the operator goes to v0, which holds v0's controllers back until it has.
 * @throws Setback if it could not run there as it does now. Nothing has changed then.
 */
export async function beginHandBack(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
): Promise<void> {
  const { client, signal } = context;
  const refused = refusedTarget(context, extension);
  if (refused && 'setback' in refused) throw refused.setback;
  const { csv, admission } = await planned(context, extension, record);
  rules.checkHandBack(extension, record, { admission, csvs: csvsOf(context, extension) });
  await client.create(csv, { dryRun: true, signal });
  // Whoever has read a refusal may withdraw the request. This write and that one exclude each other.
  const { conditions = [] } = extension.status ?? {};
  const standing = conditions.filter(({ reason }) => reason !== rules.CONVERSION_REFUSED);
  if (standing.length < conditions.length)
    await client.update(
      { ...extension, status: { ...extension.status, conditions: standing } },
      { subresource: 'status', signal },
    );
  await saveRecord(context, extension.metadata.name, { ...record, handOver: 'v0' });
}

/** Goes on with a hand-over that is on record. At its end the extension and its record are gone. */
export async function finishHandBack(
  context: ExtensionContext,
  extension: ClusterExtension,
  record: rules.ExtensionRecord,
): Promise<void> {
  const { client, signal, settings } = context;
  const { namespace, current } = record;
  const { bundle, objects, csv: wanted } = await planned(context, extension, record);
  const csv =
    (await client.get(CSV, wanted.metadata, { signal })) ??
    (await client.create(wanted, { signal }));
  const [from, to] = [rules.extensionOwner(extension), csvOwner(csv)];

  // The RBAC that an extension has and a plan lacks is what an OperatorGroup would add.
  const { refs } = rules.renderExtension(extension, bundle, { ...current, previous: [] });
  const ofPlan = new Set(objects.map(({ object }) => identityOf(object)));
  const isGrant = ({ kind, metadata }: KubeObject) =>
    RBAC.some((type) => type.kind === kind) &&
    refs.some((ref) => ref.kind === kind && ref.name === metadata.name) &&
    ((metadata.namespace ?? namespace) !== namespace || !ofPlan.has(`${kind}/${metadata.name}`));
  const apiRoles = new Set((await findApiRoles(context, csv)).map(({ metadata }) => metadata.uid));
  function decide(object: Found): rules.Reowning {
    if (apiRoles.has(object.metadata.uid)) return rules.reowningApiRole(from, 'v0');
    if (isGrant(object)) return rules.reowningGrant(object, from, csv);
    return rules.reowning(object, from, to);
  }
  await transfer(context, await findOwned(context, from, refs), [from, to], decide);

  const owner = ownerOfCsv(csv);
  const csvs = context.cache(shared.csvCache);
  const api = csvApi(context, (name) => !!csvs.get(name));
  await applyObjects(
    { client, installer: client, api, signal, readsFirst: true },
    {
      namespace,
      owners: [owner],
      objects: objects.map((each) => ({
        ...each,
        owner,
        done: isKind(each.object, kinds.CustomResourceDefinition),
      })),
    },
  );

  // The Subscription may have planned a first install while it waited.
  const uids = subscriptionsOf(context, extension).map(({ metadata }) => metadata.uid);
  const plans = context
    .cache(shared.installPlanCache)
    .list(namespace)
    .filter(({ status }) => status?.phase !== 'Complete')
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uids.includes(uid)));
  await deleteEach(context, kinds.InstallPlan, plans);

  const message = `Took over ${current.name} from ClusterExtension ${from.name}.`;
  context.recordEvent(csv, { type: 'Normal', reason: 'Converted', message });
  if (!extension.metadata.deletionTimestamp)
    await deleteEach(context, v1Kinds.ClusterExtension, [extension]);
  await client.delete(kinds.ConfigMap, recordName(from.name, settings.namespace), { signal });
}
