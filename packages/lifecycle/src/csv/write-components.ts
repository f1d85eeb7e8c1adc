import { kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import { ensureObject, recreate } from '@olm-ts/applier';
import { together } from '@olm-ts/controller-kit';
import {
  mayAdopt,
  needsRecreating,
  planComponents,
  SPEC_HASH_LABEL,
  type ClusterView,
  type Component,
  type Components,
  type Install,
  type Workload,
} from '@olm-ts/installer';
import { satisfies, type EnsureOptions, type KubeClient } from '@olm-ts/kube';
import { prepareCertificates } from './certificates.ts';
import type { CsvMemory } from './csv-memory.ts';

/** Writes the objects of one CSV, as its OperatorGroup's account if that has one. */
export interface Writer {
  readonly client: KubeClient;
  readonly install: Install;
  readonly memory: CsvMemory;
  readonly signal: AbortSignal;
}

function ensure<T extends KubeObject>(
  { client, install, signal }: Writer,
  { type, desired, live }: Component<T>,
  options: Partial<EnsureOptions<T>> = {},
) {
  return ensureObject(client, type, desired, {
    live,
    signal,
    mayAdopt: (found) => mayAdopt(install, found),
    // Without a record, the ports of a Service that the bundle ships too cannot be told from ours.
    ...(type.kind === kinds.Service.kind && { formerManagers: [] }),
    ...options,
  });
}

/** Deletes an object only if it is still as it was seen, and so still has the same owner. */
export function removeAsSeen(
  { client, signal }: Pick<Writer, 'client' | 'signal'>,
  type: ResourceType,
  { metadata }: KubeObject,
): Promise<boolean> {
  const { uid, resourceVersion } = metadata;
  return client.delete(type, metadata, { uid, resourceVersion, signal });
}

function writeWorkload(writer: Writer, workload: Workload) {
  const { client } = writer;
  return ensure(writer, workload, {
    startingValues: ['spec.replicas'],
    previous: workload.live && workload.previous(),
    update: (next, live, options) =>
      needsRecreating(next, live)
        ? recreate(client, kinds.Deployment, { next, live }, options)
        : client.update(next, options),
  });
}

function writeRoutes(writer: Writer, { registrations, conversions }: Components): Promise<void> {
  const { client, signal } = writer;
  return together([
    ...registrations.filter(({ deferred }) => !deferred).map((each) => ensure(writer, each)),
    ...conversions.map(({ crd, desired }) => {
      const patch = [{ op: 'add', path: '/spec/conversion', value: desired }];
      const options = { strategy: 'json', signal } as const;
      return client.patch(kinds.CustomResourceDefinition, crd.metadata, patch, options);
    }),
  ]);
}

function removeLeftovers(writer: Writer, { leftovers }: Components): Promise<void> {
  return together(leftovers.map(({ type, live }) => removeAsSeen(writer, type, live)));
}

/** Writes everything that a CSV needs. */
export async function installComponents(writer: Writer, view: ClusterView): Promise<void> {
  const { secrets, certificate, issued } = await prepareCertificates(writer);
  const components = planComponents(writer.install, { ...view, certificate }, true);

  // Running pods pick a new certificate up by themselves, so its CA must be trusted before that.
  // Otherwise the routes come last, since a webhook with no pod could refuse the other writes.
  const renewing = issued && components.workloads.some(({ live }) => live);
  // A webhook that is there already must first let the operator's own pods through.
  const routesFirst =
    renewing || components.registrations.some(({ exempts, live }) => exempts && live);
  if (routesFirst) await writeRoutes(writer, components);
  await together(secrets.map((secret) => ensure(writer, secret)));
  writer.memory.unsavedCertificates.clear();
  await together([
    ...components.workloads.map((workload) => writeWorkload(writer, workload)),
    ...components.supports.map((support) => ensure(writer, support)),
  ]);
  if (!routesFirst) await writeRoutes(writer, components);
  await removeLeftovers(writer, components);
}

function isSettled({ workloads, supports, registrations, conversions, leftovers }: Components) {
  const due = [...supports, ...registrations.filter(({ deferred }) => !deferred)];
  return (
    conversions.length + leftovers.length === 0 &&
    workloads.every(({ drift }) => drift === 'none') &&
    due.every(({ desired, live }) => live && satisfies(desired, live))
  );
}

/** Reverts edits to all but the Deployments, and finishes what had to wait for a rollout. */
export async function repairComponents(writer: Writer, components: Components): Promise<void> {
  const { client, memory, signal } = writer;
  const now = new Date();
  if (isSettled(components) || memory.repairsPausedUntil(now)) return;
  memory.noteRepair(now);

  const relabel = ({ desired: { metadata } }: Workload) => {
    const labels = { [SPEC_HASH_LABEL]: metadata.labels?.[SPEC_HASH_LABEL] };
    return client.patch(kinds.Deployment, metadata, { metadata: { labels } }, { signal });
  };
  await together([
    ...components.workloads.filter(({ drift }) => drift === 'inherited').map(relabel),
    ...components.supports.map((support) => ensure(writer, support)),
    writeRoutes(writer, components),
  ]);
  await removeLeftovers(writer, components);
}
