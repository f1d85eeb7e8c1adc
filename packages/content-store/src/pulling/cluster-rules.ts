// What a cluster tells its nodes about images, and how much of that a direct pull can obey.
import { recordOf, resourceType, type Manifest } from '@olm-ts/api';
import { isForbidden, isNotFound, type KubeClient } from '@olm-ts/kube';
import { requirementsFor, scopeFor, type ImageRule } from '@olm-ts/signatures/policy';
import type { StoreRuntime } from '../source.ts';
import type { MirrorEntry } from './mirror-rules.ts';
import type { NodeRules } from './pull-path.ts';

interface Declared {
  readonly mirrors?: readonly MirrorEntry[];
  readonly policy?: ImageRule;
  /** Of a policy that holds in one namespace only. */
  readonly namespace?: string | undefined;
  /** The object that asks for what only nodes can do. */
  readonly nodesOnly?: string;
}

export interface ClusterRules extends NodeRules {
  readonly declared: readonly Declared[];
}

/** Gives undefined for an object that only nodes can obey. */
type Reader = (
  spec: Record<string, unknown>,
) => Declared | undefined | Promise<Declared | undefined>;

function mirrorsIn(field: string, serves: MirrorEntry['serves']): Reader {
  const isKnown = ({ source, mirrors, mirrorSourcePolicy, ...rest }: MirrorEntry) =>
    typeof source === 'string' && Array.isArray(mirrors ?? []) && Object.keys(rest).length === 0;
  return ({ [field]: list = [], ...rest }) => {
    const entries = list as MirrorEntry[];
    if (Object.keys(rest).length > 0 || !Array.isArray(list) || !entries.every(isKnown)) return;
    return { mirrors: entries.map((entry) => ({ ...entry, serves })) };
  };
}

const policyIn: Reader = async (spec) => {
  const policy = (await import('@olm-ts/signatures')).ruleOfOpenShiftPolicy(spec);
  return policy && { policy };
};

/** Every OpenShift cluster has an Image, which is a rule only if it restricts registries. */
const restrictionsIn: Reader = ({ registrySources }) =>
  Object.keys(registrySources ?? {}).length > 0 ? undefined : {};

const OPENSHIFT = 'config.openshift.io/v1';
const RULE_KINDS: readonly (readonly [apiVersion: string, kind: string, read: Reader])[] = [
  [OPENSHIFT, 'ImageDigestMirrorSet', mirrorsIn('imageDigestMirrors', 'digest-only')],
  [OPENSHIFT, 'ImageTagMirrorSet', mirrorsIn('imageTagMirrors', 'tag-only')],
  [OPENSHIFT, 'ClusterImagePolicy', policyIn],
  [OPENSHIFT, 'ImagePolicy', policyIn],
  [OPENSHIFT, 'Image', restrictionsIn],
  [
    'operator.openshift.io/v1alpha1',
    'ImageContentSourcePolicy',
    mirrorsIn('repositoryDigestMirrors', 'digest-only'),
  ],
  ['policy.sigstore.dev/v1beta1', 'ClusterImagePolicy', () => undefined],
];
const RULES_FRESH_MS = 10_000;

async function readKind(
  { client, signal }: StoreRuntime,
  [apiVersion, kind, read]: (typeof RULE_KINDS)[number],
): Promise<Declared[]> {
  const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
  const type = resourceType<Manifest>(apiVersion, kind, 'Cluster', plural);
  try {
    return await Promise.all(
      (await client.list(type, { signal })).map(
        async ({ metadata: { name, namespace }, spec }) => ({
          ...((await read(recordOf(spec))) ?? { nodesOnly: `${kind} ${name}` }),
          namespace,
        }),
      ),
    );
  } catch (error) {
    if (isNotFound(error)) return [];
    // Rules that may not be read may exist, but only if their kind does.
    if (!isForbidden(error)) throw error;
    return (await client.discover(apiVersion, kind, { signal })) ? [{ nodesOnly: kind }] : [];
  }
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

async function readRules(runtime: StoreRuntime): Promise<ClusterRules> {
  const [mayHavePolicy, ...declared] = await Promise.all([
    findCriO(runtime),
    ...RULE_KINDS.map((kind) => readKind(runtime, kind)),
  ]);
  return { mayHavePolicy, declared: declared.flat() };
}

const lastRead = new WeakMap<KubeClient, { at: number; rules: Promise<ClusterRules> }>();

/** The rules for the pods of a namespace, as they were a few seconds ago at most. */
export async function clusterRulesFor(
  runtime: StoreRuntime,
  namespace: string,
): Promise<ClusterRules> {
  const { client, settings } = runtime;
  if (settings.pull !== 'auto') return { declared: [] };
  let known = lastRead.get(client);
  if (!known || Date.now() - known.at > RULES_FRESH_MS) {
    known = { at: Date.now(), rules: readRules(runtime) };
    known.rules.catch(() => lastRead.delete(client));
    lastRead.set(client, known);
  }
  const rules = await known.rules;
  const declared = rules.declared.filter((each) => (each.namespace ?? namespace) === namespace);
  return { ...rules, declared, declaredIn: declared.find((each) => each.nodesOnly)?.nodesOnly };
}

/** What a node would ask of an image. A namespace's policies yield to the cluster's. */
export function nodeRequirementsFor({ declared }: ClusterRules, image: string) {
  const policies = (isWide: boolean) =>
    declared.flatMap(({ policy, namespace }) => (policy && !namespace === isWide ? [policy] : []));
  return requirementsFor(policies(scopeFor(policies(true), image) !== undefined), image);
}
