import {
  findCondition,
  isConditionTrue,
  kinds,
  MANAGED,
  typeMeta,
  type Job,
  type Metadata,
  type NetworkPolicy,
  type Pod,
  type PodSpec,
  type Role,
  type RoleBinding,
  type ServiceAccount,
} from '@olm-ts/api';
import { chunkName, MAX_CHUNKS, type ChunkPlace } from '@olm-ts/bundle/chunks';
import { boundedName, contentHash } from '@olm-ts/naming';
import type { ContentSource } from '../source.ts';
import {
  CONTENT_DIRECTORY,
  CONTENT_MOUNT,
  extractionOf,
  HELPER_CONTAINER,
  LINUX,
  ownedMetadata,
  pullSecretsOf,
  restrictedPod,
} from './helper-pod.ts';
import { POD_COMMAND } from './pod-layout.ts';

/** On a Job, its pod and its account, with their shared name as the value. */
export const UNPACK_LABEL = 'operatorframework.io/bundle-unpack-ref';

export interface UnpackInputs {
  readonly source: ContentSource;
  readonly image: string;
  /** Where the Job is to store the bundle. */
  readonly output: ChunkPlace;
  readonly namespace: Metadata;
  readonly helperImage: string;
  readonly helperPullSecrets?: readonly string[];
  readonly timeoutMs: number;
}

export interface Unpacking {
  readonly policy: NetworkPolicy;
  readonly account: ServiceAccount;
  readonly role: Role;
  readonly binding: RoleBinding;
  readonly job: Job;
}

// The account's token is mounted by hand, so that the container of the bundle's image has none.
const TOKEN_MOUNT = { name: 'token', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount' };
const TOKEN_SOURCES = [
  { serviceAccountToken: { path: 'token' } },
  { configMap: { name: 'kube-root-ca.crt' } },
  {
    downwardAPI: { items: [{ path: 'namespace', fieldRef: { fieldPath: 'metadata.namespace' } }] },
  },
];

/** Those of upstream's Jobs, so that a cluster whose nodes are all tainted goes on unpacking. */
const TOLERATIONS = [
  ...['amd64', 'arm64', 'ppc64le', 's390x'].map((value) => ({
    key: 'kubernetes.io/arch',
    operator: 'Equal',
    value,
  })),
  { key: 'node-role.kubernetes.io/master', operator: 'Exists', effect: 'NoSchedule' },
  ...['unreachable', 'not-ready'].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 120,
  })),
];

function unpackPodSpec(inputs: UnpackInputs): PodSpec {
  const { source, image, output, namespace, helperImage, helperPullSecrets } = inputs;
  const directories = ['/manifests', '/metadata'];
  const names = ['util', 'pull'] as const;
  const { initContainers, volumes } = extractionOf(image, directories, helperImage, names);
  const secrets = pullSecretsOf(source, helperPullSecrets);
  const { nodeSelector = LINUX, tolerations = [] } = source.pod;
  return {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    securityContext: restrictedPod(namespace),
    nodeSelector,
    tolerations: [...tolerations, ...TOLERATIONS],
    ...(secrets.length > 0 && { imagePullSecrets: secrets }),
    initContainers,
    containers: [
      {
        ...HELPER_CONTAINER,
        name: 'extract',
        image: helperImage,
        args: [POD_COMMAND.unpackBundle, CONTENT_DIRECTORY, image, JSON.stringify(output)],
        volumeMounts: [CONTENT_MOUNT, TOKEN_MOUNT],
      },
    ],
    volumes: [...volumes, { name: TOKEN_MOUNT.name, projected: { sources: TOKEN_SOURCES } }],
  };
}

export function unpackPolicyOf(source: ContentSource): NetworkPolicy {
  const matchExpressions = [{ key: UNPACK_LABEL, operator: 'Exists' }];
  return {
    ...typeMeta(kinds.NetworkPolicy),
    metadata: ownedMetadata(source, `${source.name}-unpack-bundles`),
    spec: {
      podSelector: { matchLabels: MANAGED, matchExpressions },
      policyTypes: ['Ingress', 'Egress'],
      egress: [{}],
    },
  };
}

/**
 * The Job that unpacks a bundle, and an account that may write its chunks and nothing else. Their
 * name is the hash of what is asked for, so a Job is never compared with what admission made of it.
 */
export function unpackingOf(inputs: UnpackInputs): Unpacking {
  const { source, output, timeoutMs } = inputs;
  const podSpec = unpackPodSpec(inputs);
  // Short enough for the names of its pods to keep the hash.
  const name = boundedName(['unpack', output.name, contentHash(podSpec)], { maxLength: 57 });
  const metadata = ownedMetadata(source, name, { [UNPACK_LABEL]: name });
  const resourceNames = Array.from({ length: MAX_CHUNKS }, (_, i) => chunkName(output.name, i));
  return {
    policy: unpackPolicyOf(source),
    account: { ...typeMeta(kinds.ServiceAccount), metadata },
    role: {
      ...typeMeta(kinds.Role),
      metadata,
      // Names can limit `create` only when it happens through server-side apply.
      rules: [
        { apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'patch'], resourceNames },
      ],
    },
    binding: {
      ...typeMeta(kinds.RoleBinding),
      metadata,
      roleRef: { apiGroup: kinds.Role.group, kind: kinds.Role.kind, name },
      subjects: [{ kind: kinds.ServiceAccount.kind, name, namespace: metadata.namespace }],
    },
    job: {
      ...typeMeta(kinds.Job),
      metadata,
      spec: {
        backoffLimit: 0,
        ...(timeoutMs > 0 && { activeDeadlineSeconds: Math.ceil(timeoutMs / 1000) }),
        ttlSecondsAfterFinished: 300,
        template: {
          metadata: { labels: metadata.labels },
          spec: { ...podSpec, serviceAccountName: name },
        },
      },
    },
  };
}

const OUR_CONTAINERS = ['util', 'pull', 'extract'];

/** Why a Job will store nothing more, or undefined while it still may. */
export function unpackEndOf(job: Job | undefined, pods: readonly Pod[]): string | undefined {
  if (!job || job.metadata.deletionTimestamp) return 'its Job was deleted';
  // A container that admission added can keep a pod, and so its Job, from ever finishing.
  const exit = pods
    .flatMap(({ status }) => [status?.initContainerStatuses, status?.containerStatuses].flat())
    .filter((container) => OUR_CONTAINERS.includes(container?.name ?? ''))
    .find((container) => container?.state?.terminated?.exitCode);
  const { conditions } = job.status ?? {};
  const failed = findCondition(conditions, 'Failed') ?? findCondition(conditions, 'FailureTarget');
  if (failed?.status === 'True') return `its Job failed (${failed.reason}: ${failed.message})`;
  if (exit) return `container ${exit.name} of its Job failed`;
  return isConditionTrue(conditions, 'Complete')
    ? 'its Job finished but stored nothing'
    : undefined;
}

/** What to do, before waiting, about the Job that is found under the name that is wanted. */
export function unpackStartFor(
  found: Job | undefined,
  isOurs: boolean,
): 'create' | 'adopt' | 'replace' {
  if (!found) return 'create';
  return isOurs && unpackEndOf(found, []) === undefined ? 'adopt' : 'replace';
}
