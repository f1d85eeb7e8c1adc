import {
  kinds,
  MANAGED,
  parseDuration,
  typeMeta,
  type CatalogSource,
  type Job,
  type Metadata,
  type NetworkPolicy,
  type OperatorGroup,
  type PodSpec,
  type Role,
  type RoleBinding,
  type ServiceAccount,
} from '@olm-ts/api';
import { chunkName, MAX_CHUNKS, type ChunkPlace } from '@olm-ts/bundle/chunks';
import { boundedName, contentHash } from '@olm-ts/naming';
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

const TIMEOUT_ANNOTATION = 'operatorframework.io/bundle-unpack-timeout';
const RETRY_ANNOTATION = 'operatorframework.io/bundle-unpack-min-retry-interval';

/** How long one attempt may take (0 is for ever), and the least pause after one that failed. */
export interface UnpackTiming {
  readonly timeoutMs: number;
  readonly minRetryMs: number;
}

/** An OperatorGroup's annotations override the defaults, unless they are malformed or negative. */
export function unpackTimingOf(groups: readonly OperatorGroup[], timeoutMs: number): UnpackTiming {
  const annotated = (name: string) =>
    groups
      .map(({ metadata }) => parseDuration(metadata.annotations?.[name] ?? ''))
      .find((ms) => ms !== undefined && ms >= 0);
  return {
    timeoutMs: annotated(TIMEOUT_ANNOTATION) ?? timeoutMs,
    minRetryMs: annotated(RETRY_ANNOTATION) ?? 0,
  };
}

export interface UnpackInputs {
  readonly source: CatalogSource;
  readonly image: string;
  /** Where the Job is to store the bundle. */
  readonly output: ChunkPlace;
  readonly namespace: Metadata;
  readonly helperImage: string;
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

function unpackPodSpec({ source, image, output, namespace, helperImage }: UnpackInputs): PodSpec {
  const directories = ['/manifests', '/metadata'];
  const { initContainers, volumes } = extractionOf(image, directories, helperImage, [
    'util',
    'pull',
  ]);
  const secrets = pullSecretsOf(source);
  const { nodeSelector = LINUX, tolerations } = source.spec.grpcPodConfig ?? {};
  return {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    securityContext: restrictedPod(namespace),
    nodeSelector,
    tolerations,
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

export function unpackPolicyOf(source: CatalogSource): NetworkPolicy {
  const matchExpressions = [{ key: UNPACK_LABEL, operator: 'Exists' }];
  return {
    ...typeMeta(kinds.NetworkPolicy),
    metadata: ownedMetadata(source, `${source.metadata.name}-unpack-bundles`),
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
