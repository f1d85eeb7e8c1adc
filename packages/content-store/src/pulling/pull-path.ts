import type { ContentSource, PullPath, StorePolicy } from '../source.ts';

type PullPolicy = Pick<StorePolicy, 'pull' | 'globalCatalogNamespace' | 'allowedRegistries'>;

const direct = (because: string): PullPath => ({ way: 'direct', because });
const node = (because: string): PullPath => ({ way: 'node', because });

/** What only a cluster's nodes obey. */
export interface NodeRules {
  /** An object by which the cluster declares mirrors or image policy. */
  readonly declaredIn?: string | undefined;
  /** Why the nodes may have a signature policy in their own files. */
  readonly mayHavePolicy?: string | undefined;
}

/** How images from `registry` are pulled for a source. */
export function choosePullPath(
  { namespace }: ContentSource,
  registry: string,
  { pull, globalCatalogNamespace, allowedRegistries }: PullPolicy,
  { declaredIn, mayHavePolicy }: NodeRules = {},
): PullPath {
  if (pull !== 'auto') return { way: pull, because: `OLM runs with --pull=${pull}` };
  if (declaredIn) return node(`the cluster declares mirrors or image policy in ${declaredIn}`);
  const isAllowed = allowedRegistries.some((allowed) => allowed.toLowerCase() === registry);
  if (mayHavePolicy && !isAllowed)
    return node(`${mayHavePolicy}, and ${registry} is not an allowed registry`);
  if (namespace === globalCatalogNamespace) return direct('it is in the global catalog namespace');
  if (isAllowed) return direct(`${registry} is an allowed registry`);
  return node(
    `it is outside the global catalog namespace, and ${registry} is not an allowed registry`,
  );
}

/** The node path, if the source asks for it and no way is forced. */
export function pathAskedFor({ needsNode }: ContentSource, { pull }: PullPolicy) {
  return pull === 'auto' && needsNode ? node(needsNode) : undefined;
}

/** Failures of a direct pull that a node, with its own logins, mirrors, trust and network, may not have. */
const NODE_MAY_SUCCEED = new Map([
  ['LOGIN_REFUSED', 'the registry refused a direct pull'],
  ['ADDRESS_REFUSED', 'a direct pull may not reach its address'],
  ['REGISTRY_UNREACHABLE', 'OLM cannot reach the registry'],
  ['IMAGE_NOT_FOUND', "the registry lacks the image, which a node's mirror may have"],
  ['REGISTRY_BUSY', 'the registry is failing or limiting requests'],
  ['PLAIN_HTTP', 'the registry speaks plain HTTP and is not an --insecure-registry'],
  ['UNTRUSTED_CERTIFICATE', "OLM does not trust the registry's certificate"],
  ['CATALOG_NOT_FILE_BASED', 'the image has to be run'],
]);

/** The path to take after a direct pull failed like this, if another is worth trying. */
export function pathAfterFailure(error: unknown, { pull }: PullPolicy): PullPath | undefined {
  const because = NODE_MAY_SUCCEED.get((error as { code?: string }).code ?? '');
  return pull === 'auto' && because ? node(because) : undefined;
}
