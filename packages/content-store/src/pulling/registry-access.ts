import { kinds, parseJson, type Secret } from '@olm-ts/api';
import { toError, withDeadline } from '@olm-ts/kube';
import {
  dockerConfigCredentials,
  formatReference,
  parseReference,
  type DockerConfig,
  type PullOptions,
} from '@olm-ts/oci';
import type { SignatureErrorCode, VerifiedImage } from '@olm-ts/signatures';
import { requirementsFor, scopeFor, type Requirement } from '@olm-ts/signatures/policy';
import type { ContentSource, PullPath, StoreRuntime } from '../source.ts';
import { admittedImage, type ImageUse } from './admission.ts';
import { clusterRulesFor, nodeRequirementsFor } from './cluster-rules.ts';
import { ImageRefusedError, readImageSettings, type SignatureVerdict } from './image-policy.ts';
import { registryRulesOf } from './mirror-rules.ts';
import { choosePullPath, pathAfterFailure, pathAskedFor } from './pull-path.ts';

const VERIFY_TIMEOUT_MS = 2 * 60_000;

export const pinned = (image: string, digest: string) =>
  formatReference({ ...parseReference(image), digest });

/** Whether this process may contact an image's registry for a source, and why. */
export async function allowedPathFor(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
): Promise<PullPath> {
  const { settings } = runtime;
  const { registry } = parseReference(image);
  const path = choosePullPath(source, registry, settings);
  if (settings.pull !== 'auto' || path.way === 'node') return path;
  const rules = await clusterRulesFor(runtime, source.namespace);
  // An administrator who sets a policy here has said what a direct pull must meet.
  const hasPolicy = (await readImageSettings(runtime)).policy.length > 0;
  const mayHavePolicy = hasPolicy ? undefined : rules.mayHavePolicy;
  return choosePullPath(source, registry, settings, { ...rules, mayHavePolicy });
}

const REASONS = new Map<unknown, SignatureVerdict['reason']>(
  Object.entries({
    IMAGE_UNSIGNED: 'Unsigned',
    SIGNATURE_REJECTED: 'Rejected',
    INVALID_IMAGE_POLICY: 'InvalidPolicy',
  } as const satisfies Record<SignatureErrorCode, string>),
);

/** Asks the registry every time, so that stored content is held to today's policy. */
async function verify(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  requirements: readonly Requirement[],
): Promise<VerifiedImage> {
  const { verifyImage } = await import('@olm-ts/signatures');
  const options = pullOptionsFor(runtime, source, runtime.signal);
  try {
    return await withDeadline(runtime.signal, VERIFY_TIMEOUT_MS, (signal) =>
      verifyImage(image, requirements, { ...options, signal }),
    );
  } catch (cause) {
    const { message, code } = toError(cause) as NodeJS.ErrnoException;
    const reason = REASONS.get(code);
    if (reason) throw new ImageRefusedError(reason, message, { cause });
    const why = `The signature of ${image} must be checked, and OLM cannot read it: ${message}`;
    throw new ImageRefusedError('Unreadable', why, { cause });
  }
}

/**
 * Checks what the OLMConfig asks of `image`, which a node is to pull as `reference`. This process
 * still reads the signatures, so an administrator must have named the registry or allowed it.
 */
export async function verifyForNode(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  reference = image,
): Promise<VerifiedImage | undefined> {
  const { settings } = runtime;
  const { policy } = await readImageSettings(runtime);
  const requirements = requirementsFor(policy, image);
  if (requirements.length === 0) return undefined;
  const { registry } = parseReference(image);
  const isNamed = !scopeFor(policy, image)?.startsWith('*');
  if (!isNamed && choosePullPath(source, registry, { ...settings, pull: 'auto' }).way === 'node') {
    throw new ImageRefusedError(
      'Unreadable',
      `The signature of ${image} must be checked, and OLM may not contact ${registry} for namespace ` +
        `${source.namespace}. Name that registry in a scope of the imagePolicy, or allow it.`,
    );
  }
  return verify(runtime, source, reference, requirements);
}

interface Route extends PullPath {
  /** What to pull directly. It holds the verified digest, if there is one. */
  readonly image: string;
  readonly verified?: VerifiedImage | undefined;
}

/** A way to pull the image that was `asked` for, before any signature is checked. */
interface Choice {
  readonly path: PullPath;
  readonly asked: string;
  /** What admission made of it. */
  readonly admitted: string;
}

/** Throws unless the image is signed as a policy asks. Every pull of content goes through here. */
export async function verifiedRoute(
  runtime: StoreRuntime,
  source: ContentSource,
  { path, asked, admitted }: Choice,
): Promise<Route> {
  if (path.way === 'node')
    return { ...path, image: asked, verified: await verifyForNode(runtime, source, asked) };
  const { policy } = await readImageSettings(runtime);
  const own = [...new Set([asked, admitted])].flatMap((name) => requirementsFor(policy, name));
  const rules = await clusterRulesFor(runtime, source.namespace);
  const requirements = [...own, ...nodeRequirementsFor(rules, admitted)];
  if (requirements.length === 0) return { ...path, image: admitted };
  try {
    const verified = await verify(runtime, source, admitted, requirements);
    return { ...path, image: pinned(admitted, verified.digest), verified };
  } catch (error) {
    // A node enforces the cluster's policies itself, but knows nothing of the OLMConfig's.
    const other = own.length === 0 && pathAfterFailure(toError(error).cause, runtime.settings);
    if (!other) throw error;
    return { ...other, image: asked };
  }
}

/**
 * The way that a source's image, or one of its bundles, is to be pulled first. Throws if a direct
 * pull would get round the cluster's admission.
 */
export async function pullPathFor(
  runtime: StoreRuntime,
  source: ContentSource,
  image: string,
  use: ImageUse,
): Promise<Choice> {
  const { settings } = runtime;
  let path = pathAskedFor(source, settings) ?? (await allowedPathFor(runtime, source, image));
  let admitted = image;
  if (path.way === 'direct' && settings.pull === 'auto') {
    admitted = await admittedImage(runtime, source, image, use);
    // Admission may have named another registry.
    path = await allowedPathFor(runtime, source, admitted);
  }
  return { path, asked: image, admitted };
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
  runtime: StoreRuntime,
  { namespace, pullSecrets }: ContentSource,
  signal: AbortSignal,
): PullOptions {
  const { client, settings } = runtime;
  return {
    signal,
    insecureRegistries: settings.insecureRegistries,
    guardAddresses: true,
    async registryRules() {
      const { mirrors } = await readImageSettings(runtime);
      const { declared } = await clusterRulesFor(runtime, namespace);
      return registryRulesOf([...mirrors, ...declared.flatMap((each) => each.mirrors ?? [])]);
    },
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
