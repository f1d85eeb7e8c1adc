import type { CatalogSource } from '@olm-ts/api';

/** Who pulls an image: the controller itself, or the node of a pod. */
export interface PullPath {
  readonly way: 'direct' | 'node';
  /** Completes a sentence that starts with "because". */
  readonly because: string;
}

export interface PullPolicy {
  readonly pull: 'auto' | 'direct' | 'node';
  readonly globalCatalogNamespace: string;
  readonly allowedRegistries: readonly string[];
}

const direct = (because: string): PullPath => ({ way: 'direct', because });
const node = (because: string): PullPath => ({ way: 'node', because });

/** What only a cluster's nodes obey. */
export interface NodeRules {
  /** An object by which the cluster declares mirrors or image policy. */
  readonly declaredIn?: string | undefined;
  /** Why the nodes may have a signature policy in their own files. */
  readonly mayHavePolicy?: string | undefined;
}

/** How images from `registry` are pulled for a CatalogSource. */
export function choosePullPath(
  { metadata }: CatalogSource,
  registry: string,
  { pull, globalCatalogNamespace, allowedRegistries }: PullPolicy,
  { declaredIn, mayHavePolicy }: NodeRules = {},
): PullPath {
  if (pull !== 'auto') return { way: pull, because: `OLM runs with --pull=${pull}` };
  if (declaredIn) return node(`the cluster declares mirrors or image policy in ${declaredIn}`);
  const isAllowed = allowedRegistries.some((allowed) => allowed.toLowerCase() === registry);
  if (mayHavePolicy && !isAllowed)
    return node(`${mayHavePolicy}, and ${registry} is not an allowed registry`);
  if (metadata.namespace === globalCatalogNamespace) {
    return direct('it is in the global catalog namespace');
  }
  return isAllowed
    ? direct(`${registry} is an allowed registry`)
    : node(
        `it is outside the global catalog namespace, and ${registry} is not an allowed registry`,
      );
}

/** The node path, if the CatalogSource says where its pod is to run and no way is forced. */
export function pathForScheduling(
  { spec }: CatalogSource,
  { pull }: PullPolicy,
): PullPath | undefined {
  const { nodeSelector, tolerations, affinity, priorityClassName } = spec.grpcPodConfig ?? {};
  const isSet = [nodeSelector, tolerations, affinity, priorityClassName].some(
    (field) => Object.keys(field ?? {}).length > 0,
  );
  return pull === 'auto' && isSet ? node('spec.grpcPodConfig sets scheduling fields') : undefined;
}

/** Failures of a direct pull that a node, with its own logins, trust and network, may not have. */
const NODE_MAY_SUCCEED = new Map([
  ['LOGIN_REFUSED', 'the registry refused a direct pull'],
  ['ADDRESS_REFUSED', 'a direct pull may not reach its address'],
  ['REGISTRY_UNREACHABLE', 'OLM cannot reach the registry'],
  ['PLAIN_HTTP', 'the registry speaks plain HTTP and is not an --insecure-registry'],
  ['UNTRUSTED_CERTIFICATE', "OLM does not trust the registry's certificate"],
  ['CATALOG_NOT_FILE_BASED', 'the image has to be run'],
]);

/** The path to take after a direct pull failed with this code, if another is worth trying. */
export function pathAfterFailure(
  code: string | undefined,
  { pull }: PullPolicy,
): PullPath | undefined {
  const because = NODE_MAY_SUCCEED.get(code ?? '');
  return pull === 'auto' && because ? node(because) : undefined;
}
