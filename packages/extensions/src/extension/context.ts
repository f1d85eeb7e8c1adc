import type { ClusterExtension } from '@olm-ts/api';
import type { Writer } from '@olm-ts/applier';
import { kinds, v1Kinds } from '@olm-ts/api';
import type { Install, OwnerName } from '@olm-ts/installer';
import { csvCache, type ClusterReader } from '@olm-ts/lifecycle/shared';
import type { ExtensionRecord, RenderedExtension } from '@olm-ts/v1-rules';
import { extensionCache } from '../caches.ts';
import type { Context } from '../context.ts';
import { recordName, writeRecord } from '../records.ts';
import type { Content } from './content.ts';
import type { ObjectWatcher } from './object-watcher.ts';

const { kind } = v1Kinds.ClusterExtension;

/** What the steps of an extension's reconciler have. */
export interface ExtensionContext extends Context {
  readonly content: Content;
  readonly reader: ClusterReader;
  readonly objects: ObjectWatcher;
}

export function recordOf({ records, settings }: Context, name: string) {
  return records.get(recordName(name, settings.namespace))?.record;
}

export function saveRecord(context: Context, extension: string, record: ExtensionRecord) {
  const name = recordName(extension, context.settings.namespace);
  return writeRecord(context, name, record, context.records.get(name));
}

/** Whether an install of either API exists and stays. */
export function isLive(context: Context, owner: OwnerName): boolean {
  if (owner.kind === kinds.ClusterServiceVersion.kind) return !!context.cache(csvCache).get(owner);
  const extension = context.cache(extensionCache).get(owner);
  return extension?.spec.namespace === owner.namespace && !extension.metadata.deletionTimestamp;
}

/** Who writes for an extension: its `serviceAccount`, if it names one. */
export function writerFor(
  context: Context,
  extension: ClusterExtension,
  previous: ExtensionRecord['previous'],
): Writer {
  const { client, signal } = context;
  const { namespace, serviceAccount } = extension.spec;
  const installer = serviceAccount?.name
    ? client.impersonate(`system:serviceaccount:${namespace}:${serviceAccount.name}`)
    : client;
  const [before] = previous;
  const api: Writer['api'] = {
    kind,
    shortName: kind,
    exists: (owner) => isLive(context, owner),
    readPredecessor: (owner) => Promise.resolve(before && { ...owner, csv: before.outline }),
  };
  return { client, installer, api, signal };
}

/** A rendered install, with what depends on the rest of the cluster. */
export async function inCluster(
  context: ExtensionContext,
  install: RenderedExtension['install'],
): Promise<Install> {
  const { name, namespace } = install.owner;
  const rivals = context.records
    .list()
    .filter(({ extension, record }) => extension !== name && record?.namespace === namespace)
    .map(({ extension }) => ({ kind, name: extension, namespace }));
  return { ...install, rivals, proxy: await context.reader.proxy() };
}
