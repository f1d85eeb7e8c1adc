// What the installs of any API have to know of the ClusterExtensions beside them.
import { V1_LABELS, v1Kinds, type ClusterExtension, type ObjectName } from '@olm-ts/api';
import { crdStateOf, hasWebhook, isReadOnly, type Crd, type CrdOwner } from '@olm-ts/installer/crd';
import { ignoring, isNotFound } from '@olm-ts/kube';
import type { Access } from './objects.ts';

/** The extensions that stay. A cluster without their API has none. */
export async function listExtensions({ client, signal }: Access): Promise<ClusterExtension[]> {
  const all = await client.list(v1Kinds.ClusterExtension, { signal }).catch(ignoring(isNotFound));
  return all?.filter(({ metadata }) => !metadata.deletionTimestamp) ?? [];
}

/**
 * The extension behind one of a CRD's owner records, if it has that bundle or is moving to it. Its
 * CSV is not in the cluster, so it is taken to use all that the CRD serves.
 */
export async function readExtensionOwner(
  access: Access,
  crd: Crd,
  { name, namespace }: Required<ObjectName>,
): Promise<CrdOwner | undefined> {
  const lastWriter = crd.metadata.labels?.[V1_LABELS.ownerName];
  if (!lastWriter) return undefined;
  const { definedBy } = crdStateOf(crd);
  const bundle = (await listExtensions(access))
    .filter(({ spec }) => spec.namespace === namespace)
    .flatMap(({ metadata, status }) => [
      status?.install?.bundle,
      metadata.name === lastWriter ? definedBy : undefined,
    ])
    .find((each) => each?.name === name);
  if (!bundle) return undefined;
  const { conversion, versions } = crd.spec;
  const converts =
    hasWebhook(crd) && conversion?.webhook?.clientConfig?.service?.namespace === namespace;
  const uses = versions.filter((each) => each.served && !isReadOnly(each)).map((each) => each.name);
  return {
    name,
    namespace,
    version: bundle.version,
    uses,
    ...(converts && { converter: conversion }),
  };
}
