import {
  deploymentsOf,
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type Deployment,
  type KubeObject,
  type OperatorGroup,
  type ResourceType,
  type SubscriptionConfig,
} from '@olm-ts/api';
import { isOwnedBy, mayAdopt } from '../csv/ownership.ts';
import type { Lineage } from '../csv/replacement.ts';
import type { ClusterView } from './cluster-view.ts';
import type { ProxySettings } from './config.ts';
import { deploymentFor, driftOf, needsRecreating, type Drift } from './deployment.ts';
import { exemptingOwnPods } from './own-pod-exemption.ts';
import { isEarlierPodServing, planRegistrations } from './plan-registrations.ts';
import { WEBHOOK_NAME_LABEL, type Conversion } from './registrations.ts';
import {
  authDelegation,
  certificateAccess,
  serversOf,
  serviceFor,
  type Server,
} from './serving.ts';

/** Everything that decides what a CSV's objects look like. */
export interface Install {
  readonly csv: ClusterServiceVersion;
  readonly lineage: Lineage;
  readonly group?: OperatorGroup | undefined;
  readonly config?: SubscriptionConfig | undefined;
  readonly proxy?: ProxySettings | undefined;
}

/** An object that a CSV needs, beside the one that was observed under its name. */
export interface Component<T extends KubeObject = KubeObject> {
  readonly type: ResourceType<T>;
  readonly desired: T;
  readonly live: T | undefined;
}

export interface Workload extends Component<Deployment> {
  readonly drift: Drift;
  /** What was probably asked of it last, should it bear no record of that. */
  readonly previous: () => Deployment;
}

export interface Registration extends Component {
  /** It stays as it is, or absent, until our Deployment can answer in place of an earlier version's. */
  readonly deferred: boolean;
  /** It passes over the operator's own pods, which could not start otherwise. */
  readonly exempts?: boolean;
}

export interface CrdConversion {
  readonly crd: CustomResourceDefinition;
  readonly desired: Conversion;
}

export interface Components {
  /** Services and RBAC. */
  readonly supports: Component[];
  readonly workloads: Workload[];
  /** Webhook configurations and APIServices. */
  readonly registrations: Registration[];
  /** Only those that must change. */
  readonly conversions: CrdConversion[];
  /** What the CSV, or a version before it, made and no longer needs. */
  readonly leftovers: { readonly type: ResourceType; readonly live: KubeObject }[];
}

/**
 * Pairs what a CSV needs with what exists. Certificates are taken from `view`. While `installing`,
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
    supports: servers.flatMap((server) => planSupports(install, server, view)),
    workloads,
    registrations: sparingOwnPods(registrations, servers, workloads),
    conversions,
    leftovers: findLeftovers(install, workloads, registrations, view),
  };
}

function planWorkloads(install: Install, servers: Server[], view: ClusterView): Workload[] {
  const { namespace } = install.csv.metadata;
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
      const csv = install.lineage.ancestors.find(
        ({ metadata }) => live && isOwnedBy(live, metadata),
      );
      const earlier = csv && deploymentsOf(csv).find(({ name }) => name === entry.name);
      if (earlier) return deploymentFor(earlier, { ...inputs, csv });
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

function planSupports({ csv, lineage }: Install, server: Server, view: ClusterView): Component[] {
  const { namespace } = csv.metadata;
  const paired = (type: ResourceType, desired: KubeObject): Component => ({
    type,
    desired,
    live: view.get(type, desired.metadata),
  });
  const [role, binding] = certificateAccess(csv, server);
  const supports = [
    paired(kinds.Service, serviceFor(csv, server)),
    paired(kinds.Role, role),
    paired(kinds.RoleBinding, binding),
  ];
  if (!server.servesApi) return supports;

  const delegation = (prefix?: string) => {
    const [delegator, reader] = authDelegation(csv, server, prefix);
    return [paired(kinds.ClusterRoleBinding, delegator), paired(kinds.RoleBinding, reader)];
  };
  // OLM v0's names lack the namespace. They are used unless another install has them.
  const usual = delegation();
  const qualified = delegation(`${server.serviceName}.${namespace}`);
  const taken = usual.some(({ live }) => live && !mayAdopt(csv, lineage, live));
  return [...supports, ...(taken || qualified.some(({ live }) => live) ? qualified : usual)];
}

function findLeftovers(
  install: Install,
  workloads: Workload[],
  registrations: Registration[],
  view: ClusterView,
) {
  const { csv, lineage } = install;
  const needed = [...workloads, ...registrations];
  const { namespace, uid } = csv.metadata;
  const unneeded = (type: ResourceType, isOurs: (live: KubeObject) => boolean) =>
    view
      .labelledFor(type, namespace)
      .filter((live) => isOurs(live) && !needed.some((each) => each.live === live))
      .map((live) => ({ type, live }));
  // An earlier version's webhooks go with its last pod, since ours would not answer them.
  const gone = isEarlierPodServing(install, view, workloads) ? [] : lineage.ancestors;
  const isWebhookOfChain = (live: KubeObject) =>
    live.metadata.labels?.[WEBHOOK_NAME_LABEL] !== undefined &&
    [csv, ...gone].some(({ metadata }) => isOwnedBy(live, metadata));
  return [
    // Operators copy their own labels to what they create, so labels alone prove nothing.
    ...unneeded(kinds.Deployment, ({ metadata }) =>
      (metadata.ownerReferences ?? []).some((owner) => owner.uid === uid),
    ),
    ...unneeded(kinds.ValidatingWebhookConfiguration, isWebhookOfChain),
    ...unneeded(kinds.MutatingWebhookConfiguration, isWebhookOfChain),
    ...unneeded(kinds.APIService, (live) => isOwnedBy(live, csv.metadata)),
  ];
}
