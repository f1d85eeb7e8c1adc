import { keyOf, kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import { ignoring, isNotFound } from '@olm-ts/kube';
import { diff } from '@olm-ts/semantic-diff';
import type { Connection } from '../cluster/cluster-task.ts';
import { isOurs } from '../cluster/detect-olm.ts';
import { NAMES, type Installation } from './installation.ts';
import { keepEdits } from './keep-edits.ts';
import { changedSettings } from './live-settings.ts';
import { defaultCatalogSource, olmManifests, typeOf } from './manifests.ts';
import { listCopyViewers } from './removal/stop-controller.ts';

export interface PlannedWrite {
  readonly action: 'create' | 'update' | 'delete';
  readonly type: ResourceType;
  readonly object: KubeObject;
  readonly fields: readonly string[];
}

export function readLive({ client, signal }: Connection, object: KubeObject) {
  return client.get<KubeObject>(typeOf(object), object.metadata, { signal });
}

/** The writes that bring the cluster to `installation`, in order. It only reads. */
export async function planWrites(
  connection: Connection,
  crds: readonly KubeObject[],
  installation: Installation,
  before: Installation | undefined,
): Promise<PlannedWrite[]> {
  const idOf = ({ kind, metadata }: KubeObject) => `${kind} ${keyOf(metadata)}`;
  const former = new Map(olmManifests(before ?? installation).map((each) => [idOf(each), each]));
  const isResettled =
    before &&
    changedSettings(before, installation).some(({ setting }) => setting !== 'defaultCatalog');
  const writes = [...crds, ...olmManifests(installation)].map(
    async (wanted): Promise<PlannedWrite[]> => {
      const type = typeOf(wanted);
      const live = await readLive(connection, wanted);
      if (await staysAsItIs(connection, wanted, live, installation)) return [];
      if (!live) return [{ action: 'create', type, object: wanted, fields: [] }];
      const isApi = type === kinds.CustomResourceDefinition;
      const object = isApi ? wanted : keepEdits(wanted, former.get(idOf(wanted)), live);
      const fields = diff(object, live).map(({ path }) => path);
      // A setting that is unset shows in no field that we ask for.
      const isDue = fields.length > 0 || (type === kinds.Deployment && isResettled);
      return isDue ? [{ action: 'update', type, object, fields }] : [];
    },
  );
  return [...(await Promise.all(writes)).flat(), ...(await unwanted(connection, installation))];
}

async function staysAsItIs(
  { client, signal }: Connection,
  { kind, metadata: { name, namespace = '' } }: KubeObject,
  live: KubeObject | undefined,
  installation: Installation,
): Promise<boolean> {
  // Someone else's namespace keeps its pod security, and their catalog its image.
  if (kind === kinds.Namespace.kind) return live !== undefined;
  if (kind === kinds.CatalogSource.kind) return live !== undefined && !isOurs(live);
  if (kind === kinds.OperatorGroup.kind) {
    // A second group would fail the namespace's operators.
    const listing = client.list(kinds.OperatorGroup, { namespace, signal });
    const groups = (await listing.catch(ignoring(isNotFound))) ?? [];
    return groups.length > 0;
  }
  // A protected namespace may have been deleted since it was set.
  const isMade = namespace === installation.namespace || namespace === NAMES.operatorsNamespace;
  if (name !== NAMES.copyViewer || isMade) return false;
  return !(await client.get(kinds.Namespace, { name: namespace }, { signal }));
}

/** What an earlier run with other settings made. */
async function unwanted(
  connection: Connection,
  { namespace, defaultCatalog, protectedNamespaces }: Installation,
): Promise<PlannedWrite[]> {
  const viewers = (await listCopyViewers(connection)).filter(
    ({ object }) => !protectedNamespaces.includes(object.metadata.namespace),
  );
  const catalog = !defaultCatalog && (await readLive(connection, defaultCatalogSource(namespace)));
  const catalogs =
    catalog && isOurs(catalog) ? [{ type: kinds.CatalogSource, object: catalog }] : [];
  return [...viewers, ...catalogs].map((each) => ({ ...each, action: 'delete', fields: [] }));
}
