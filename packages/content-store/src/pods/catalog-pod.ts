import { posix } from 'node:path';
import {
  kinds,
  typeMeta,
  type Container,
  type Metadata,
  type Pod,
  type PodSpec,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import type { ContentSource } from '../source.ts';
import { CATALOG_POD_LABEL, catalogLabelValue } from './catalog-server.ts';
import { POD_SEALS_ANNOTATION } from './evidence.ts';
import {
  CONTENT_DIRECTORY,
  CONTENT_MOUNT,
  extractionOf,
  HELPER_CONTAINER,
  LINUX,
  ownedMetadata,
  pullPolicyFor,
  pullSecretsOf,
  RESTRICTED_CONTAINER,
  restrictedPod,
  SMALL_REQUESTS,
} from './helper-pod.ts';
import { GRPC_PORT, POD_COMMAND } from './pod-layout.ts';

export const POD_HASH_LABEL = 'olm.pod-spec-hash';

/** The image that a pod was made for. Admission may rewrite the one in its spec. */
export const POD_IMAGE_ANNOTATION = 'olm.catalog-image';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const PRIORITY_CLASS = 'operatorframework.io/priorityclass';
const STARTUP_SECONDS = 300;

export interface CatalogPodInputs {
  readonly source: ContentSource;
  readonly image: string;
  readonly namespace: Metadata;
  /** Serves `extractContent`. Without it, the image is run as it is. */
  readonly helperImage: string | undefined;
  readonly helperPullSecrets?: readonly string[];
}

function serverContainer({ source, image }: CatalogPodInputs): Container {
  const { memoryTarget } = source.pod;
  const memory = memoryTarget === undefined ? undefined : String(memoryTarget);
  const probe = { grpc: { port: GRPC_PORT }, timeoutSeconds: 5 };
  return {
    name: 'registry-server',
    image,
    imagePullPolicy: pullPolicyFor(image),
    ports: [{ name: 'grpc', containerPort: GRPC_PORT }],
    resources: { requests: { ...SMALL_REQUESTS, ...(memory && { memory }) } },
    ...(memory && { env: [{ name: 'GOMEMLIMIT', value: goMemoryLimit(memory) }] }),
    startupProbe: { ...probe, periodSeconds: 1, failureThreshold: STARTUP_SECONDS },
    readinessProbe: probe,
    livenessProbe: probe,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

/** Go reads only whole numbers with binary units, and exits on anything else. */
export function goMemoryLimit(quantity: string): string {
  if (/^\d+[KMGT]i$/.test(quantity)) return `${quantity}B`;
  const [, amount, unit = '', binary] = /^(.*?)(?:([kKMGT])(i)?)?$/.exec(quantity) ?? [];
  const power = unit ? 'KMGT'.indexOf(unit.toUpperCase()) + 1 : 0;
  const bytes = Math.ceil(Number(amount) * (binary ? 1024 : 1000) ** power);
  return bytes > 0 ? `${bytes}B` : 'off';
}

function containersOf(inputs: CatalogPodInputs, restricted: boolean): PodSpec {
  const { source, image, helperImage } = inputs;
  const server = serverContainer(inputs);
  const { directory } = source;
  if (!directory || !helperImage) {
    return {
      containers: [restricted ? { ...server, securityContext: RESTRICTED_CONTAINER } : server],
    };
  }
  const names = ['extract-utilities', 'extract-content'] as const;
  const { initContainers, volumes } = extractionOf(image, [directory], helperImage, names);
  const serving = {
    ...server,
    ...HELPER_CONTAINER,
    resources: server.resources,
    image: helperImage,
    args: [POD_COMMAND.serveCatalog, posix.join(CONTENT_DIRECTORY, directory)],
    volumeMounts: [CONTENT_MOUNT, { name: 'tmp', mountPath: '/tmp' }],
  };
  return {
    initContainers,
    containers: [serving],
    volumes: [...volumes, { name: 'tmp', emptyDir: {} }],
  };
}

/** The pod that serves a catalog image, still without a name. Its label holds its spec's hash. */
export function catalogPodOf(inputs: CatalogPodInputs): Pod {
  const { source, namespace } = inputs;
  const config = source.pod;
  const {
    [LAST_APPLIED]: applied,
    [POD_SEALS_ANNOTATION]: seals,
    ...annotations
  } = source.owner.metadata.annotations ?? {};
  const level =
    config.securityContextConfig ?? namespace.labels?.['pod-security.kubernetes.io/enforce'];
  const restricted = level === 'restricted';
  const secrets = pullSecretsOf(source, inputs.helperPullSecrets);
  const spec: PodSpec = {
    ...containersOf(inputs, restricted),
    serviceAccountName: source.name,
    automountServiceAccountToken: false,
    // Naming none lets the pod inherit those that others add to its account.
    ...(secrets.length > 0 && { imagePullSecrets: secrets }),
    ...(restricted && { securityContext: restrictedPod(namespace) }),
    nodeSelector: config.nodeSelector ?? LINUX,
    tolerations: config.tolerations,
    affinity: config.affinity,
    priorityClassName: annotations[PRIORITY_CLASS] || config.priorityClassName,
  };
  const labels = {
    [CATALOG_POD_LABEL]: catalogLabelValue(source),
    [POD_HASH_LABEL]: contentHash(spec),
  };
  return {
    ...typeMeta(kinds.Pod),
    metadata: {
      ...ownedMetadata(source, '', labels),
      annotations: {
        ...annotations,
        [SAFE_TO_EVICT]: 'true',
        [POD_IMAGE_ANNOTATION]: inputs.image,
      },
    },
    spec,
  };
}
