import {
  isCopiedCsv,
  keyOf,
  kinds,
  LABELS,
  parseKey,
  type ClusterRole,
  type KubeObject,
} from '@olm-ts/api';
import { ensureObject } from '@olm-ts/applier';
import { failuresOf } from '@olm-ts/controller-kit';
import { isForbidden, OwnedByAnotherError, type KubeClient } from '@olm-ts/kube';
import { apiRoleNames, apiRoles, isForeignCrd, ownedApis, type OwnedApi } from '@olm-ts/tenancy';
import { clusterRoleCache, crdCache, csvCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';
import { installerClient, servesCsv } from '../runtime/scope.ts';
import { underFreeName } from './under-free-name.ts';

/** Kubernetes answers new roles by rewriting `admin`, `edit` and `view`, and those of the groups. */
const AGGREGATION_WRITES = 12;

/** Gives each API of a Succeeded CSV its ClusterRoles. They go with its last operator. */
export const apiRoleController: Controller = {
  name: 'api-roles',
  concurrency: 4,
  setUp(context, enqueue) {
    const { client, signal } = context;
    const csvs = context.cache(csvCache);
    const crds = context.cache(crdCache);
    const groups = context.cache(operatorGroupCache);
    const roles = context.cache(clusterRoleCache);

    csvs.onChange((csv) => csv?.status?.phase === 'Succeeded' && enqueue(keyOf(csv.metadata)));
    roles.onChange((_, previous) => {
      for (const { name } of previous?.metadata.ownerReferences ?? []) {
        for (const { metadata } of csvs.byIndex('apiServer', name)) enqueue(keyOf(metadata));
      }
    });

    async function serverOf({ servedBy }: OwnedApi): Promise<KubeObject | undefined> {
      if (servedBy.kind === 'APIService') return client.get(kinds.APIService, servedBy, { signal });
      return crds.get(servedBy);
    }

    /** Roles made for a CSV that is leaving would outlast its teardown. */
    function isStaying(key: string): boolean {
      const csv = csvs.get(parseKey(key));
      return csv !== undefined && !csv.metadata.deletionTimestamp;
    }

    /** Resolves with the failures. The roles go together, so that they share one aggregation. */
    async function writeRoles(key: string, writer: KubeClient, api: OwnedApi, server: KubeObject) {
      const mayAdopt = ({ metadata }: ClusterRole) =>
        metadata.ownerReferences?.some(({ name }) => name === api.servedBy.name) ??
        metadata.labels?.[LABELS.managed] === 'true';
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
      return isStaying(key) ? failuresOf(wanted.map(write)) : [];
    }

    return async (key) => {
      const csv = csvs.get(parseKey(key));
      if (csv?.status?.phase !== 'Succeeded' || isCopiedCsv(csv)) return;
      const [group, another] = groups.list(csv.metadata.namespace);
      if (!group || another || !servesCsv(context, csv)) return;
      for (const api of ownedApis(csv)) {
        const server = await serverOf(api);
        if (!server || server.metadata.deletionTimestamp) continue;
        // These roles reach every namespace's editors, and a CSV may claim to own any CRD.
        const isForeign =
          api.servedBy.kind !== 'APIService' && isForeignCrd(api.servedBy.name, server);
        const writer = isForeign ? installerClient(context, group) : client;
        const failures = await writeRoles(key, writer, api, server);
        const isFinal = (error: Error) =>
          error instanceof OwnedByAnotherError || (isForeign && isForbidden(error));
        for (const failure of failures) if (!isFinal(failure)) throw failure;
        if (!failures[0]) continue;
        const message = `No roles were made for ${api.id}: ${failures[0].message}`;
        context.recordEvent(csv, { type: 'Warning', reason: 'APIRolesNotCreated', message });
      }
    };
  },
};
