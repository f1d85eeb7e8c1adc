import { isDeepStrictEqual, parseArgs } from 'node:util';
import type { Deployment } from '@olm-ts/api';
import {
  DEFAULT_INSTALLATION,
  NAMES,
  STORAGE_VARIABLE,
  type Installation,
} from './installation.ts';

export type Setting = Exclude<keyof Installation, 'image' | 'namespace'>;

export interface SettingChange {
  readonly setting: keyof Installation;
  readonly from: unknown;
  readonly to: unknown;
}

/** Flags that follow from the manifests. A second use of one is somebody's override. */
const DERIVED_FLAGS = ['namespace', 'helper-image', 'package-service', 'owner-cluster-role'];
const SETTING_FLAGS = [
  'pull',
  'allow-registry',
  'insecure-registry',
  'protected-namespace',
  'log-level',
  'disk-limit',
];

function readFlags(args: readonly string[]) {
  const known = [...DERIVED_FLAGS, ...SETTING_FLAGS];
  const options = Object.fromEntries(known.map((name) => [name, { type: 'string' } as const]));
  const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const values = new Map<string, string[]>();
  const read = new Set<number>();
  for (const token of tokens) {
    if (token.kind !== 'option' || !known.includes(token.name)) continue;
    if (DERIVED_FLAGS.includes(token.name) && values.has(token.name)) continue;
    values.set(token.name, [...(values.get(token.name) ?? []), token.value ?? '']);
    read.add(token.index).add(token.inlineValue ? token.index : token.index + 1);
  }
  return {
    last: (flag: string) => values.get(flag)?.at(-1),
    list: (flag: string) =>
      (values.get(flag) ?? []).flatMap((each) => each.split(',')).filter(Boolean),
    others: args.filter((_, index) => !read.has(index)),
  };
}

const controllerIn = ({ spec }: Deployment) =>
  spec?.template.spec?.containers.find(({ name }) => name === NAMES.deployment);

/** The settings that a Deployment of ours runs with, whoever set them. */
export function settingsOf(deployment: Deployment): Omit<Installation, 'defaultCatalog'> {
  const { metadata, spec } = deployment;
  const pod = spec?.template.spec;
  const container = controllerIn(deployment);
  const flags = readFlags(container?.args ?? []);
  const isAdded = ({ name }: { name: string }) => name !== 'tmp';
  return {
    namespace: metadata.namespace,
    image: container?.image ?? '',
    replicas: spec?.replicas ?? DEFAULT_INSTALLATION.replicas,
    pull: (flags.last('pull') ?? DEFAULT_INSTALLATION.pull) as Installation['pull'],
    allowedRegistries: flags.list('allow-registry'),
    insecureRegistries: flags.list('insecure-registry'),
    protectedNamespaces: flags.list('protected-namespace'),
    logLevel: flags.last('log-level') ?? DEFAULT_INSTALLATION.logLevel,
    args: flags.others,
    resources: container?.resources ?? {},
    diskLimit: flags.last('disk-limit') ?? DEFAULT_INSTALLATION.diskLimit,
    env: container?.env?.filter(({ name }) => name !== STORAGE_VARIABLE.name) ?? [],
    volumeMounts: container?.volumeMounts?.filter(isAdded) ?? [],
    volumes: pod?.volumes?.filter(isAdded) ?? [],
    nodeSelector: pod?.nodeSelector ?? {},
    tolerations: pod?.tolerations ?? [],
    imagePullSecrets: pod?.imagePullSecrets ?? [],
    affinity: pod?.affinity ?? {},
    priorityClassName: pod?.priorityClassName ?? '',
    podAnnotations: spec?.template.metadata?.annotations ?? {},
  };
}

/** `base`, with each setting that `options` gives. */
export function withOptions<T extends Partial<Installation>>(
  base: T,
  options: Partial<Installation>,
): T {
  const given = Object.entries(options).filter(
    ([name, value]) => value !== undefined && (name === 'image' || name in DEFAULT_INSTALLATION),
  );
  return { ...base, ...Object.fromEntries(given) };
}

export function changedSettings(before: Installation, after: Installation): SettingChange[] {
  // A variable may hold a proxy's password.
  const shown = (installation: Installation, setting: keyof Installation) =>
    setting === 'env' ? installation.env.map(({ name }) => name) : installation[setting];
  return (Object.keys(after) as (keyof Installation)[])
    .filter((setting) => !isDeepStrictEqual(before[setting], after[setting]))
    .map((setting) => ({ setting, from: shown(before, setting), to: shown(after, setting) }));
}

/** `live` with the pod settings of `wanted`. An apply would leave the items that others added. */
export function withPodSettings(live: Deployment, wanted: Deployment): Deployment {
  const updated = structuredClone(live);
  const { metadata = {}, spec = {} } = updated.spec?.template ?? {};
  const { nodeSelector, tolerations, imagePullSecrets, affinity, priorityClassName, volumes } =
    wanted.spec?.template.spec ?? {};
  const { image, args, env, resources, volumeMounts } = controllerIn(wanted) ?? {};
  Object.assign(metadata, { annotations: wanted.spec?.template.metadata?.annotations });
  Object.assign(spec, {
    nodeSelector,
    tolerations,
    imagePullSecrets,
    affinity,
    priorityClassName,
    volumes,
  });
  Object.assign(controllerIn(updated) ?? {}, { image, args, env, resources, volumeMounts });
  return updated;
}
