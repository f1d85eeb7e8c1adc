import {
  deploymentsOf,
  kinds,
  type KubeObject,
  type ObjectName,
  type ResourceType,
  type Secret,
} from '@olm-ts/api';
import { issueServingCertificate, serviceDnsNames } from '@olm-ts/certificates';
import { together } from '@olm-ts/controller-kit';
import {
  belongsTo,
  CA_HASH_ANNOTATION,
  certificateIn,
  certificateSecret,
  mayAdopt,
  needsRecreating,
  planComponents,
  serversOf,
  SPEC_HASH_LABEL,
  summariseCertificate,
  type ClusterView,
  type Component,
  type Components,
  type Install,
  type OwnerName,
  type Server,
  type Workload,
} from '@olm-ts/installer';
import { isForbidden, OwnedByAnotherError, satisfies, type EnsureOptions } from '@olm-ts/kube';
import { ensureObject } from '../ensure-object.ts';
import type { Access } from '../objects.ts';
import { recreate, removeAsSeen } from '../recreate.ts';
import type { ComponentMemory } from './component-memory.ts';

/** Who writes the components of which install. */
export interface ComponentWriter extends Access {
  readonly install: Install;
  readonly memory: ComponentMemory;
}

function ensure<T extends KubeObject>(
  { client, install, signal }: ComponentWriter,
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

async function writeSupport(
  writer: ComponentWriter,
  { renamed, ...support }: Components['supports'][number],
): Promise<void> {
  try {
    await ensure(writer, support);
  } catch (error) {
    if (renamed && error instanceof OwnedByAnotherError)
      return writeSupport(writer, { ...support, desired: renamed, live: undefined });
    if (!(support.optional && isForbidden(error))) throw error;
  }
}

function writeWorkload(writer: ComponentWriter, workload: Workload) {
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

function writeRoutes(
  writer: ComponentWriter,
  { registrations, conversions }: Components,
): Promise<void> {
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

function removeLeftovers(writer: ComponentWriter, { leftovers }: Components): Promise<void> {
  return together(leftovers.map(({ type, live }) => removeAsSeen(writer, type, live)));
}

/** Reuses each certificate that is valid and not yet due, and issues the others. Writes nothing. */
async function prepareCertificates({ client, install, memory, signal }: ComponentWriter) {
  const { csv, owner } = install;
  const unsaved = memory.unsavedCertificates;
  const { namespace } = owner;
  const now = new Date();

  async function issue({ serviceName: name, secretName }: Server) {
    const serving =
      unsaved.get(secretName) ??
      (await issueServingCertificate(serviceDnsNames({ name, namespace })));
    unsaved.set(secretName, serving);
    return serving;
  }

  async function prepare(server: Server): Promise<Component<Secret> & { issued: boolean }> {
    const live = await client.get(kinds.Secret, { name: server.secretName, namespace }, { signal });
    const rotateAt = live && summariseCertificate(live, now)?.rotateAt;
    const reused = live && rotateAt && rotateAt > now ? certificateIn(live) : undefined;
    const serving = reused ?? (await issue(server));
    const desired = certificateSecret(owner, server.secretName, serving);
    return { type: kinds.Secret, desired, live, issued: !reused };
  }

  const secrets = await Promise.all(serversOf(csv).map(prepare));
  return {
    secrets,
    issued: secrets.some(({ issued }) => issued),
    certificate: ({ name }: ObjectName) => {
      const secret = secrets.find(({ desired }) => desired.metadata.name === name);
      return secret && summariseCertificate(secret.desired, now);
    },
  };
}

/** Writes an install's certificates, Deployments, Services and webhooks, and removes its leftovers. */
export async function installComponents(writer: ComponentWriter, view: ClusterView): Promise<void> {
  const { install, memory } = writer;
  const { secrets, certificate, issued } = await prepareCertificates(writer);
  const components = planComponents(install, { ...view, certificate }, true);

  // Running pods pick a new certificate up by themselves, so its CA must be trusted before that.
  // Otherwise the routes come last, since a webhook with no pod could refuse the other writes.
  const renewing = issued && components.workloads.some(({ live }) => live);
  // A webhook that is there already must first let the operator's own pods through.
  const routesFirst =
    renewing || components.registrations.some(({ exempts, live }) => exempts && live);
  if (routesFirst) await writeRoutes(writer, components);
  await together(secrets.map((secret) => ensure(writer, secret)));
  memory.unsavedCertificates.clear();
  await together([
    ...components.workloads.map((workload) => writeWorkload(writer, workload)),
    ...components.supports.map((support) => writeSupport(writer, support)),
  ]);
  if (!routesFirst) await writeRoutes(writer, components);
  await removeLeftovers(writer, components);
}

/**
 * Renews the certificates that are due, and changes nothing else of the Deployments, whose settings
 * may not be known. They are read afresh. Resolves with when the next certificate is due.
 */
export async function renewCertificates(
  writer: ComponentWriter,
  view: ClusterView,
): Promise<Date | undefined> {
  const { client, install, memory, signal } = writer;
  const { namespace } = install.owner;
  const deployments = await Promise.all(
    deploymentsOf(install.csv).map(({ name }) =>
      client.get(kinds.Deployment, { name, namespace }, { signal }),
    ),
  );
  const get = <T extends KubeObject>(type: ResourceType<T>, name: ObjectName) =>
    type.kind === kinds.Deployment.kind
      ? (deployments.find((each) => each?.metadata.name === name.name) as T | undefined)
      : view.get(type, name);
  const { secrets, certificate } = await prepareCertificates(writer);
  const components = planComponents(install, { ...view, get, certificate }, true);

  await writeRoutes(writer, components);
  await together(secrets.map((secret) => ensure(writer, secret)));
  memory.unsavedCertificates.clear();
  for (const { desired, live } of components.workloads) {
    const hash = desired.spec?.template.metadata?.annotations?.[CA_HASH_ANNOTATION];
    if (!hash || !live || !belongsTo(live, install.owner)) continue;
    const template = { metadata: { annotations: { [CA_HASH_ANNOTATION]: hash } } };
    await client.patch(kinds.Deployment, live.metadata, { spec: { template } }, { signal });
  }
  const due = secrets.flatMap(({ desired }) => certificate(desired.metadata)?.rotateAt ?? []);
  return due.sort((a, b) => +a - +b)[0];
}

/** Stops an operator, and leaves the rest of its install in place. */
export async function removeDeployments(
  access: Access,
  owner: OwnerName,
  view: Pick<ClusterView, 'labelledFor'>,
): Promise<void> {
  const owned = view
    .labelledFor(kinds.Deployment, owner.namespace)
    .filter((live) => belongsTo(live, owner));
  await Promise.all(owned.map((live) => removeAsSeen(access, kinds.Deployment, live)));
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
export async function repairComponents(
  writer: ComponentWriter,
  components: Components,
): Promise<void> {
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
    ...components.supports.map((support) => writeSupport(writer, support)),
    writeRoutes(writer, components),
  ]);
  await removeLeftovers(writer, components);
}
