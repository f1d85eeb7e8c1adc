import { kinds, v1Kinds, type ClusterExtension } from '@olm-ts/api';
import { RECORD_LABEL, recordIn, recordName } from '@olm-ts/extensions/records';
import { nameSelector } from '@olm-ts/kube';
import { RunError } from '../errors.ts';
import { unlessHidden, type Connection } from './cluster-task.ts';

/** The ClusterExtensions. A tenant, and a cluster without their API, see none. */
export async function readExtensions({ client, signal }: Connection): Promise<ClusterExtension[]> {
  return (await client.list(v1Kinds.ClusterExtension, { signal }).catch(unlessHidden)) ?? [];
}

/** An extension by its own name or its package's. */
export async function findExtension(task: Connection, name: string) {
  const all = await readExtensions(task);
  return (
    all.find(({ metadata }) => metadata.name === name) ??
    all.find(({ spec }) => spec.source.catalog?.packageName === name)
  );
}

/** What the controller has recorded of an extension, in whichever namespace it runs. */
export async function readRecord({ client, signal }: Connection, extension: ClusterExtension) {
  const { name } = extension.metadata;
  const scope = {
    labelSelector: RECORD_LABEL,
    fieldSelector: nameSelector(recordName(name, '').name),
  };
  const leases = { fieldSelector: nameSelector('olm-operator'), signal };
  const [stored, held] = await Promise.all([
    client.list(kinds.ConfigMap, { ...scope, signal }),
    client.list(kinds.Lease, leases),
  ]);
  // Any tenant can write such a ConfigMap, and such a Lease, so more than one is no answer.
  const [found, another] = stored.filter(({ metadata }) =>
    held.some((lease) => lease.metadata.namespace === metadata.namespace),
  );
  const record = found && !another ? recordIn(found) : undefined;
  if (record) return record;
  throw new RunError(
    'NOT_INSTALLED',
    another
      ? `Namespaces ${found?.metadata.namespace} and ${another.metadata.namespace} both have a ConfigMap ${another.metadata.name}. Delete the one that is not in OLM's namespace.`
      : `This OLM has installed nothing for ClusterExtension ${name}. See why with "olm-run explain ${name}".`,
  );
}
