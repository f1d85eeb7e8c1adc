import { kinds, parseJson, recordOf, resourceType, type Manifest, type Secret } from '@olm-ts/api';
import { isForbidden, isNotFound, type KubeClient } from '@olm-ts/kube';
import {
  dockerConfigCredentials,
  parseReference,
  type DockerConfig,
  type PullOptions,
} from '@olm-ts/oci';
import type { ContentSource, PullPath, StoreRuntime } from '../source.ts';
import { admittedImage, type ImageUse } from './admission.ts';
import { choosePullPath, pathAskedFor, type NodeRules } from './pull-path.ts';

function ruleType(apiVersion: string, kind: string) {
  const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
  return resourceType<Manifest>(apiVersion, kind, 'Cluster', plural);
}

const OPENSHIFT_CONFIG = 'config.openshift.io/v1';
/** The kinds through which a cluster tells its nodes to use mirrors, or to refuse some images. */
const IMAGE_RULE_TYPES = [
  ruleType(OPENSHIFT_CONFIG, 'ImageDigestMirrorSet'),
  ruleType(OPENSHIFT_CONFIG, 'ImageTagMirrorSet'),
  ruleType(OPENSHIFT_CONFIG, 'ClusterImagePolicy'),
  ruleType(OPENSHIFT_CONFIG, 'ImagePolicy'),
  ruleType(OPENSHIFT_CONFIG, 'Image'),
  ruleType('operator.openshift.io/v1alpha1', 'ImageContentSourcePolicy'),
  ruleType('policy.sigstore.dev/v1beta1', 'ClusterImagePolicy'),
];
const RULES_FRESH_MS = 10_000;

/** Every OpenShift cluster has an Image, which is a rule only if it restricts registries. */
function isRule({ kind, spec }: Manifest): boolean {
  return kind !== 'Image' || Object.keys(recordOf(spec).registrySources ?? {}).length > 0;
}

async function findImageRule({ client, signal }: StoreRuntime): Promise<string | undefined> {
  const found = await Promise.all(
    IMAGE_RULE_TYPES.map(async (type) => {
      try {
        const rule = (await client.list(type, { signal })).find(isRule);
        return rule && `${type.kind} ${rule.metadata.name}`;
      } catch (error) {
        if (isNotFound(error)) return undefined;
        // Rules that may not be read may exist, but only if their kind does.
        if (!isForbidden(error)) throw error;
        return (await client.discover(type.apiVersion, type.kind, { signal })) && type.kind;
      }
    }),
  );
  return found.find(Boolean);
}

const NODE = resourceType<Manifest>('v1', 'Node', 'Cluster');

async function findCriO({ client, signal }: StoreRuntime): Promise<string | undefined> {
  const runsCriO = ({ status }: Manifest) =>
    String(recordOf(recordOf(status).nodeInfo).containerRuntimeVersion).startsWith('cri-o:');
  try {
    for await (const page of client.pages(NODE, { pageSize: 100, signal }))
      if (page.some(runsCriO)) return 'nodes run CRI-O, which may check signatures';
    return undefined;
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return 'OLM may not look whether nodes run CRI-O';
  }
}

async function findNodeRules(runtime: StoreRuntime): Promise<NodeRules> {
  const [declaredIn, mayHavePolicy] = await Promise.all([
    findImageRule(runtime),
    findCriO(runtime),
  ]);
  return { declaredIn, mayHavePolicy };
}

const imageRules = new WeakMap<KubeClient, { at: number; rule: Promise<NodeRules> }>();

/** Whether this process may contact an image's registry for a source, and why. */
export async function allowedPathFor(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
): Promise<PullPath> {
  const { client, settings } = runtime;
  const { registry } = parseReference(image);
  const path = choosePullPath(source, registry, settings);
  if (settings.pull !== 'auto' || path.way === 'node') return path;
  let known = imageRules.get(client);
  if (!known || Date.now() - known.at > RULES_FRESH_MS) {
    known = { at: Date.now(), rule: findNodeRules(runtime) };
    known.rule.catch(() => imageRules.delete(client));
    imageRules.set(client, known);
  }
  return choosePullPath(source, registry, settings, await known.rule);
}

/**
 * The way that a source's image, or one of its bundles, is to be pulled first, and the
 * reference for a direct pull. Throws if that pull would get round the cluster's admission.
 * Every direct pull of content asks here first, so rules about images belong here.
 */
export async function pullPathFor(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  use: ImageUse,
): Promise<PullPath & { readonly image: string }> {
  const { settings } = runtime;
  const path = pathAskedFor(source, settings) ?? (await allowedPathFor(runtime, source, image));
  if (path.way === 'node' || settings.pull !== 'auto') return { ...path, image };
  const admitted = await admittedImage(runtime, source, image, use);
  // Admission may have named another registry.
  return { ...(await allowedPathFor(runtime, source, admitted)), image: admitted };
}

/** As for a kubelet, a pull secret that is missing or malformed holds no login. */
function dockerConfigIn({ data = {} }: Partial<Secret> = {}): DockerConfig {
  const read = (key: string) =>
    parseJson(Buffer.from(data[key] ?? '', 'base64').toString()) as never;
  return '.dockercfg' in data ? { auths: read('.dockercfg') } : (read('.dockerconfigjson') ?? {});
}

const MAX_LOGINS = 8;

/** Pulls with the source's own secrets and no others. They are read only when asked for. */
export function pullOptionsFor(
  { client, settings }: StoreRuntime,
  { namespace, pullSecrets }: ContentSource,
  signal: AbortSignal,
): PullOptions {
  return {
    signal,
    insecureRegistries: settings.insecureRegistries,
    guardAddresses: true,
    async credentials(reference) {
      // One at a time, keeping only what has a login for this image: each may hold a megabyte.
      const configs: DockerConfig[] = [];
      for (const name of new Set(pullSecrets)) {
        const secret = await client.get(kinds.Secret, { name, namespace }, { signal });
        const config = dockerConfigIn(secret);
        const logins = await dockerConfigCredentials([config])(reference);
        if ([logins ?? []].flat().length > 0) configs.push(config);
        if (configs.length === MAX_LOGINS) break;
      }
      return dockerConfigCredentials(configs)(reference);
    },
  };
}
