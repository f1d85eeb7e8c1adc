// Each extension's record is a ConfigMap in OLM's namespace. It has no owner, so that a removal
// can still read it however the extension was deleted.
import {
  kinds,
  parseJson,
  typeMeta,
  type ConfigMap,
  type KubeObject,
  type ObjectName,
} from '@olm-ts/api';
import { defineCache, type Runtime } from '@olm-ts/controller-kit';
import type { Informer } from '@olm-ts/kube';
import type { ExtensionRecord } from '@olm-ts/v1-rules';

/** The label that every record has. */
export const RECORD_LABEL = 'olm.extension-record';
const PREFIX = 'clusterextension.';

/** A record, and the name of its extension. */
export interface StoredRecord extends KubeObject {
  readonly extension: string;
  /** Undefined if someone has damaged it. */
  readonly record: ExtensionRecord | undefined;
}

/** The records of a cluster. Its index `object` is by `<kind> <name>`, and `inTransit` by namespace. */
export type RecordCache = Informer<ConfigMap, StoredRecord>;

/** Where the record of an extension is. `namespace` is OLM's. */
export function recordName(extension: string, namespace: string): Required<ObjectName> {
  return { namespace, name: PREFIX + extension };
}

/** The record in a ConfigMap. */
export function recordIn({ data }: ConfigMap): ExtensionRecord | undefined {
  const record = parseJson(data?.record ?? '') as ExtensionRecord | undefined;
  return record?.current?.outline && record.previous && record.objects ? record : undefined;
}

/** The cache of the records in OLM's namespace. */
export function defineRecordCache(namespace: string) {
  return defineCache<ConfigMap, StoredRecord>(kinds.ConfigMap, {
    namespace,
    labelSelector: RECORD_LABEL,
    transform(stored) {
      const { apiVersion, kind, metadata } = stored;
      const extension = metadata.name.slice(PREFIX.length);
      return { apiVersion, kind, metadata, extension, record: recordIn(stored) };
    },
    indexes: {
      object: ({ record }) => record?.objects.map((it) => `${it.kind} ${it.name}`) ?? [],
      inTransit: ({ record }) => (record?.handOver ? [record.namespace] : []),
    },
  });
}

/** Writes a record. It fails with a conflict unless `before` is the ConfigMap as it is. */
export async function writeRecord(
  { client, signal }: Pick<Runtime, 'client' | 'signal'>,
  name: Required<ObjectName>,
  record: ExtensionRecord,
  before: KubeObject | undefined,
): Promise<void> {
  const { resourceVersion } = before?.metadata ?? {};
  const metadata = { ...name, resourceVersion, labels: { [RECORD_LABEL]: 'true' } };
  const stored = {
    ...typeMeta(kinds.ConfigMap),
    metadata,
    data: { record: JSON.stringify(record) },
  };
  await (before ? client.update(stored, { signal }) : client.create(stored, { signal }));
}
