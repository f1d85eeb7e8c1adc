import {
  deploymentsOf,
  kinds,
  LABELS,
  type KubeObject,
  type ResourceType,
  type Subject,
} from '@olm-ts/api';
import { belongsTo, ownersOf } from '../owner.ts';
import { certificateSecret } from './certificate.ts';
import { deploymentFor, driftOf, needsRecreating } from './deployment.ts';
import {
  EMPTY_CLUSTER,
  type ClusterView,
  type Component,
  type Components,
  type Install,
  type Registration,
  type Support,
  type Workload,
} from './install.ts';
import { exemptingOwnPods } from './own-pod-exemption.ts';
import { isEarlierPodServing, planRegistrations } from './plan-registrations.ts';
import { WEBHOOK_NAME_LABEL } from './registrations.ts';
import {
  authDelegation,
  certificateAccess,
  serversOf,
  serviceFor,
  type Server,
} from './serving.ts';

/**
 * Pairs what an install needs with what exists. Certificates are taken from `view`. While `installing`,
 * our CA is added even to a bundle that someone else injected.
 */
export function planComponents(
  install: Install,
  view: ClusterView,
  installing = false,
): Components {
  const servers = serversOf(install.csv);
  const workloads = planWorkloads(install, servers, view);
  const { registrations, conversions } = planRegistrations(install, view, workloads, installing);
  return {
    supports: servers.flatMap((server) => planSupports(install, server, view, installing)),
    workloads,
    registrations: sparingOwnPods(registrations, servers, workloads),
    conversions,
    leftovers: findLeftovers(install, workloads, registrations, view),
  };
}

/** What a first install creates, with certificates left empty. */
export function renderComponents(install: Install): KubeObject[] {
  const { supports, workloads, registrations } = planComponents(install, EMPTY_CLUSTER);
  const unissued = { ca: '', certificate: '', key: '' };
  return [
    ...serversOf(install.csv).map(({ secretName }) =>
      certificateSecret(install.owner, secretName, unissued),
    ),
    ...[...supports, ...workloads, ...registrations].map(({ desired }) => desired),
  ];
}

/** Whether an install may write over an object that exists under a name it needs. */
export function mayAdopt(
  { owner, rivals }: Install,
  live: KubeObject & { subjects?: Subject[] },
): boolean {
  const { kind, namespace } = owner;
  if (belongsTo(live, owner)) return true;

  const owners = ownersOf(live.metadata, kind);
  if (owners.length > 0) {
    const isLocal = owners.every((each) => each.namespace === namespace);
    return isLocal && !rivals.some((rival) => belongsTo(live, rival));
  }

  // What is left was made by an older OLM, lost its references in a restore, or is a stranger's.
  if (live.metadata.ownerReferences?.length) return false;
  if (live.subjects) return live.subjects.every((subject) => subject.namespace === namespace);
  return live.metadata.namespace === namespace && live.metadata.labels?.[LABELS.managed] === 'true';
}

function planWorkloads(install: Install, servers: Server[], view: ClusterView): Workload[] {
  const { namespace } = install.owner;
  return deploymentsOf(install.csv).map((entry) => {
    const secretName = servers.find(({ deployment }) => deployment === entry)?.secretName;
    const certificate = secretName
      ? { secretName, ca: view.certificate({ name: secretName, namespace })?.ca ?? '' }
      : undefined;
    const inputs = { ...install, certificate };
    const desired = deploymentFor(entry, inputs);
    const live = view.get(kinds.Deployment, desired.metadata);
    const drift = live ? driftOf(desired, live, inputs) : 'stale';
    const previous = () => {
      const writer = install.predecessors.find(({ owner }) => live && belongsTo(live, owner));
      const earlier = writer && deploymentsOf(writer.csv).find(({ name }) => name === entry.name);
      const { config, proxy } = install;
      if (earlier) return deploymentFor(earlier, { ...writer, config, proxy, certificate });
      return deploymentFor(entry, { ...inputs, config: { ...install.config, replicas: [] } });
    };
    return { type: kinds.Deployment, desired, live, drift, previous };
  });
}

function sparingOwnPods(registrations: Registration[], servers: Server[], workloads: Workload[]) {
  const down = workloads
    .filter(({ desired }) =>
      servers.some(({ deployment }) => deployment.name === desired.metadata.name),
    )
    .filter(
      ({ desired, live }) => !live?.status?.availableReplicas || needsRecreating(desired, live),
    )
    .map(({ desired }) => desired);
  return registrations.map((registration): Registration => {
    const desired = exemptingOwnPods(registration.desired, down);
    return { ...registration, desired, exempts: desired !== registration.desired };
  });
}

function planSupports(
  install: Install,
  server: Server,
  view: ClusterView,
  installing: boolean,
): Support[] {
  const { owner, webhookDelegation } = install;
  const paired = (type: ResourceType, desired: KubeObject): Component => ({
    type,
    desired,
    live: view.get(type, desired.metadata),
  });
  const [role, binding] = certificateAccess(owner, server);
  const supports = [
    paired(kinds.Service, serviceFor(owner, server)),
    paired(kinds.Role, role),
    paired(kinds.RoleBinding, binding),
  ];
  const optional = !server.servesApi;
  if (optional && !(installing ? webhookDelegation : webhookDelegation === 'kept')) return supports;

  const delegation = (prefix?: string) => {
    const [delegator, reader] = authDelegation(owner, server, prefix);
    return [paired(kinds.ClusterRoleBinding, delegator), paired(kinds.RoleBinding, reader)];
  };
  // OLM v0's names lack the namespace. They are used unless another install has them.
  const usual = delegation();
  const qualified = delegation(`${server.serviceName}.${owner.namespace}`);
  const taken = usual.some(({ live }) => live && !mayAdopt(install, live));
  const bindings =
    taken || qualified.some(({ live }) => live)
      ? qualified
      : usual.map((binding, index) => ({ ...binding, renamed: qualified[index]?.desired }));
  return [...supports, ...bindings.map((binding) => ({ ...binding, optional }))];
}

function findLeftovers(
  install: Install,
  workloads: Workload[],
  registrations: Registration[],
  view: ClusterView,
) {
  const { owner, predecessors } = install;
  const needed = [...workloads, ...registrations];
  const unneeded = (type: ResourceType, isOurs: (live: KubeObject) => boolean) =>
    view
      .labelledFor(type, owner.namespace)
      .filter((live) => isOurs(live) && !needed.some((each) => each.live === live))
      .map((live) => ({ type, live }));
  // An earlier version's webhooks go with its last pod, since ours would not answer them.
  const isTakingOver = isEarlierPodServing(install, view, workloads);
  // Where all versions have one owner, nothing tells an earlier one's objects from leftovers.
  if (isTakingOver && predecessors.some((each) => each.owner.name === owner.name)) return [];
  const gone = isTakingOver ? [] : predecessors;
  const isWebhookOfChain = (live: KubeObject) =>
    live.metadata.labels?.[WEBHOOK_NAME_LABEL] !== undefined &&
    [install, ...gone].some((each) => belongsTo(live, each.owner));
  return [
    // Operators copy their own labels to what they create, so labels alone prove nothing.
    ...unneeded(kinds.Deployment, ({ metadata }) =>
      (metadata.ownerReferences ?? []).some(({ uid }) => uid === owner.uid),
    ),
    ...unneeded(kinds.ValidatingWebhookConfiguration, isWebhookOfChain),
    ...unneeded(kinds.MutatingWebhookConfiguration, isWebhookOfChain),
    ...unneeded(kinds.APIService, (live) => belongsTo(live, owner)),
  ];
}
