import { isDeepStrictEqual } from 'node:util';
import type {
  Affinity,
  Container,
  DeploymentSpec,
  EnvVar,
  PodSpec,
  StrategyDeployment,
  SubscriptionConfig,
} from '@olm-ts/api';

/** The `status` of OpenShift's cluster-wide Proxy. */
export interface ProxySettings {
  readonly httpProxy?: string;
  readonly httpsProxy?: string;
  readonly noProxy?: string;
}

/** Replaces items of the same name where they stand, and appends the rest. */
export function mergeByName<T extends { name?: string }>(
  items: T[] | undefined,
  overrides: readonly T[] = [],
): T[] | undefined {
  if (overrides.length === 0) return items;
  const byName = new Map(overrides.map((item) => [item.name, item]));
  const kept = (items ?? []).map((item) => byName.get(item.name) ?? item);
  return [...kept, ...[...byName.values()].filter((item) => !kept.includes(item))];
}

/** As `mergeByName`, but a variable may be set twice, so that its second value builds on its first. */
function mergeEnv(own: EnvVar[] | undefined, overrides: readonly EnvVar[]): EnvVar[] | undefined {
  if (overrides.length === 0) return own;
  const unplaced = [...overrides];
  const kept = (own ?? []).map(
    (variable) =>
      takeFirst(unplaced, ({ name }) => name === variable.name) ??
      // The last value counts, so the CSV's repeats are overridden too.
      overrides.findLast(({ name }) => name === variable.name) ??
      variable,
  );
  return [...kept, ...unplaced];
}

type Mounts = NonNullable<Container['volumeMounts']>;

/** One volume can be mounted at several paths, so each override replaces at most one of its mounts. */
function mergeMounts(own: Mounts | undefined, overrides: Readonly<Mounts> = []) {
  if (overrides.length === 0) return own;
  const unplaced = [...overrides];
  const mounts = own ?? [];
  const atSamePath = mounts.map((mount) =>
    takeFirst(
      unplaced,
      ({ name, mountPath }) => name === mount.name && mountPath === mount.mountPath,
    ),
  );
  const kept = mounts.map(
    (mount, index) =>
      atSamePath[index] ?? takeFirst(unplaced, ({ name }) => name === mount.name) ?? mount,
  );
  return [...kept, ...unplaced];
}

function takeFirst<T>(items: T[], matches: (item: T) => boolean): T | undefined {
  const index = items.findIndex(matches);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}

function appendNew<T>(items: T[] | undefined, additions: readonly T[] = []): T[] | undefined {
  const added = additions.filter((item) => !items?.some((had) => isDeepStrictEqual(had, item)));
  return added.length > 0 ? [...(items ?? []), ...added] : items;
}

function overrideAffinity(own: Affinity | undefined, override: Affinity | undefined) {
  const unlessEmpty = (value?: object) => (Object.keys(value ?? {}).length > 0 ? value : undefined);
  if (!override) return own;
  if (!unlessEmpty(own) || !unlessEmpty(override)) return unlessEmpty(override);
  const parts = Object.entries({ ...own, ...override }).filter(
    ([name, part]) => !(name in override) || unlessEmpty(part),
  );
  return unlessEmpty(Object.fromEntries(parts));
}

// The three variables only make sense together, so naming one opts out of all.
function proxyEnv(configured: readonly EnvVar[], proxy: ProxySettings = {}): EnvVar[] {
  const env = [
    { name: 'HTTP_PROXY', value: proxy.httpProxy },
    { name: 'HTTPS_PROXY', value: proxy.httpsProxy },
    { name: 'NO_PROXY', value: proxy.noProxy },
  ];
  const overridden = env.some(({ name }) => configured.some((each) => each.name === name));
  return overridden ? [] : env.filter(({ value }) => value);
}

/** Changes, in place, the spec and pod of the Deployment `name` as `config` asks. */
export function applyConfig(
  name: string,
  spec: DeploymentSpec,
  pod: PodSpec,
  config: SubscriptionConfig = {},
  proxy?: ProxySettings,
): void {
  const forThis = ({ deployment }: { deployment: string }) => deployment === name;
  const env = [...(config.env ?? []), ...proxyEnv(config.env ?? [], proxy)];
  for (const container of pod.containers) {
    container.env = mergeEnv(container.env, env);
    container.envFrom = appendNew(container.envFrom, config.envFrom);
    container.volumeMounts = mergeMounts(container.volumeMounts, config.volumeMounts);
    container.resources = config.resources ?? container.resources;
  }
  for (const { container, values } of config.args?.filter(forThis) ?? []) {
    const target = chooseContainer(pod.containers, container);
    if (target) target.args = [...(target.args ?? []), ...values];
  }
  pod.volumes = mergeByName(pod.volumes, config.volumes);
  pod.tolerations = appendNew(pod.tolerations, config.tolerations);
  pod.imagePullSecrets = mergeByName(pod.imagePullSecrets, config.imagePullSecrets);
  pod.nodeSelector = config.nodeSelector ?? pod.nodeSelector;
  pod.affinity = overrideAffinity(pod.affinity, config.affinity);
  spec.replicas = config.replicas?.findLast(forThis)?.count ?? spec.replicas;
}

function chooseContainer(containers: Container[], name: string | undefined) {
  if (name === undefined) return containers.length === 1 ? containers[0] : undefined;
  return containers.find((container) => container.name === name);
}

/** Finds the overrides that name a Deployment or container which the CSV does not have. */
export function configProblems(
  deployments: readonly StrategyDeployment[],
  { replicas = [], args = [] }: SubscriptionConfig = {},
): string[] {
  const namesOf = (items: readonly { name: string }[]) => items.map(({ name }) => name).join(', ');
  const find = (name: string) => deployments.find((each) => each.name === name);
  const unknown = (field: string, name: string) =>
    `the Subscription's spec.config.${field} names deployment "${name}", which the CSV lacks. ` +
    `Use one of: ${namesOf(deployments)}.`;
  return [
    ...replicas.flatMap(({ deployment }) =>
      find(deployment) ? [] : unknown('replicas', deployment),
    ),
    ...args.flatMap(({ deployment, container }) => {
      const containers = find(deployment)?.spec.template.spec?.containers;
      if (!containers) return unknown('args', deployment);
      return chooseContainer(containers, container)
        ? []
        : `the Subscription's spec.config.args must name a container of deployment ${deployment}. ` +
            `Set container to one of: ${namesOf(containers)}.`;
    }),
  ];
}
