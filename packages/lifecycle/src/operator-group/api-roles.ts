import { kinds, type ClusterRole, type KubeObject, type OperatorGroup } from '@olm-ts/api';
import { ensureObject, underFreeName } from '@olm-ts/applier';
import { failuresOf, watchChanges } from '@olm-ts/controller-kit';
import { isForbidden, OwnedByAnotherError } from '@olm-ts/kube';
import {
  apiRoleNames,
  apiRoles,
  isForeignCrd,
  isRoleOfApi,
  ownedApis,
  type OwnedApi,
} from '@olm-ts/tenancy';
import { clusterRoleCache, crdCache, csvCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { installerClient, servesCsv } from '../runtime/scope.ts';
import { liveOriginal } from './tenancy-view.ts';

/** Kubernetes answers new roles by rewriting `admin`, `edit` and `view`, and those of the groups. */
const AGGREGATION_WRITES = 12;

/** Gives each API of a Succeeded CSV its ClusterRoles. They go with its last operator. */
export const apiRoleController: Controller = {
  name: 'api-roles',
  concurrency: 4,
  setUp: (context) => ({
    watches: [
      watchChanges(csvCache, (csv) => csv?.status?.phase === 'Succeeded' && csv),
      watchChanges(clusterRoleCache, (_, previous) =>
        previous?.metadata.ownerReferences?.map(({ name }) =>
          context.cache(csvCache).byIndex('apiServer', name),
        ),
      ),
    ],
    reads: [crdCache, operatorGroupCache],
    async reconcile(key) {
      const csv = liveOriginal(context, key);
      if (csv?.status?.phase !== 'Succeeded') return;
      const [group, another] = context.cache(operatorGroupCache).list(csv.metadata.namespace);
      if (!group || another || !servesCsv(context, csv)) return;
      for (const api of ownedApis(csv)) {
        const refusal = await writeRoles(context, key, group, api);
        if (!refusal) continue;
        const message = `No roles were made for ${api.id}: ${refusal.message}`;
        context.recordEvent(csv, { type: 'Warning', reason: 'APIRolesNotCreated', message });
      }
    },
  }),
};

/** Resolves with the failure that no retry will mend, if there is one. */
async function writeRoles(context: Context, csvKey: string, group: OperatorGroup, api: OwnedApi) {
  const { client, signal } = context;
  const isCrd = api.servedBy.kind !== 'APIService';
  const server: KubeObject | undefined = isCrd
    ? context.cache(crdCache).get(api.servedBy)
    : await client.get(kinds.APIService, api.servedBy, { signal });
  if (!server || server.metadata.deletionTimestamp) return;
  // These roles reach every namespace's editors, and a CSV may claim to own any CRD.
  const isForeign = isCrd && isForeignCrd(api.servedBy.name, server);
  const writer = isForeign ? installerClient(context, group) : client;

  const roles = context.cache(clusterRoleCache);
  const mayAdopt = (role: ClusterRole) => isRoleOfApi(role, api);
  const namesOf = (role: ClusterRole) => apiRoleNames(api, role.metadata.name);
  const oursOf = (role: ClusterRole) =>
    namesOf(role)
      .flatMap((name) => roles.get({ name }) ?? [])
      .filter(mayAdopt);
  const write = (role: ClusterRole) =>
    underFreeName(namesOf(role), oursOf(role), (name) => {
      const named = { ...role, metadata: { ...role.metadata, name } };
      const options = { live: roles.get({ name }), mayAdopt, signal };
      return ensureObject(writer, kinds.ClusterRole, named, options);
    });

  const wanted = apiRoles(api, server);
  const missing = wanted.filter((role) => oursOf(role).length === 0).length;
  if (missing > 0) await context.yieldToInstalls(missing + AGGREGATION_WRITES);
  // Roles made for a CSV that is leaving would outlast its teardown.
  if (!liveOriginal(context, csvKey)) return;
  // The roles go together, so that they share one aggregation.
  const failures = await failuresOf(wanted.map(write));
  for (const error of failures) {
    if (!(error instanceof OwnedByAnotherError || (isForeign && isForbidden(error)))) throw error;
  }
  return failures[0];
}
