import {
  kinds,
  typeMeta,
  type ConfigMap,
  type Container,
  type Deployment,
  type Service,
} from '@olm-ts/api';
import type { Connection } from '../cluster/cluster-task.ts';
import { partName, runLabels, type Install } from '../marks.ts';

/** Settings of the pod that serves the catalog to upstream OLM. */
export interface ServerOptions {
  /** An image with `opm` on its path. */
  readonly opmImage?: string | undefined;
  /** An image with `sh`, `cat` and `gzip`. */
  readonly decompressionImage?: string | undefined;
  readonly imagePullPolicy?: string | undefined;
  readonly pullSecret?: string | undefined;
  readonly serviceAccount?: string | undefined;
  /** Leave unset where the platform assigns users, as OpenShift does. */
  readonly runAsUser?: number | undefined;
}

const OPM_IMAGE = 'quay.io/operator-framework/opm:latest';
const DECOMPRESSION_IMAGE = 'registry.access.redhat.com/ubi9/ubi:9.8';
const PORT = 50051;
const OPENSHIFT_SCC = ['security.openshift.io/v1', 'SecurityContextConstraints'] as const;

/** Any user but root will do for the catalog's pod, unless the platform assigns one. */
export async function catalogUser({ client, signal }: Connection): Promise<number | undefined> {
  return (await client.discover(...OPENSHIFT_SCC, { signal })) ? undefined : 1001;
}

/**
 * A Deployment and Service that serve the chunks over gRPC, within the restricted pod standard.
 * Each catalog gets a pair of its own: a new address is what makes upstream drop its cache at once.
 */
export function catalogServer(
  install: Install,
  chunks: readonly ConfigMap[],
  options: ServerOptions,
): { deployment: Deployment; service: Service; address: string } {
  const { namespace } = install;
  const chunkNames = chunks.map(({ metadata }) => metadata.name);
  const name = partName(install, [chunkNames, options]);
  const metadata = { name, namespace, labels: runLabels(install) };
  const podLabels = { 'run.olm-ts.dev/catalog': name };

  const common = {
    imagePullPolicy: options.imagePullPolicy,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    resources: { requests: { cpu: '10m', memory: '50Mi' } },
  };
  const catalogMount = { name: 'catalog', mountPath: '/catalog' };
  const join: Container = {
    ...common,
    name: 'join-chunks',
    image: options.decompressionImage ?? DECOMPRESSION_IMAGE,
    command: ['sh', '-c', 'cat /chunks/part-* | gzip -d > /catalog/catalog.json'],
    volumeMounts: [{ name: 'chunks', mountPath: '/chunks' }, catalogMount],
  };
  const serve: Container = {
    ...common,
    name: 'registry-grpc',
    image: options.opmImage ?? OPM_IMAGE,
    command: ['opm', 'serve', '/catalog', '-p', String(PORT), '-t', '/dev/termination-log'],
    ports: [{ name: 'grpc', containerPort: PORT }],
    // opm opens the port only once it has loaded the catalog.
    readinessProbe: { tcpSocket: { port: PORT }, periodSeconds: 1 },
    volumeMounts: [catalogMount, { name: 'scratch', mountPath: '/tmp' }],
  };
  const sources = chunks.map((chunk, index) => ({
    configMap: {
      name: chunk.metadata.name,
      items: Object.keys(chunk.binaryData ?? {}).map((key) => ({
        key,
        path: `part-${String(index).padStart(5, '0')}`,
      })),
    },
  }));

  const deployment: Deployment = {
    ...typeMeta(kinds.Deployment),
    metadata,
    spec: {
      selector: { matchLabels: podLabels },
      template: {
        metadata: { labels: podLabels },
        spec: {
          serviceAccountName: options.serviceAccount,
          automountServiceAccountToken: false,
          imagePullSecrets: options.pullSecret ? [{ name: options.pullSecret }] : undefined,
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          terminationGracePeriodSeconds: 1,
          securityContext: {
            runAsNonRoot: true,
            runAsUser: options.runAsUser,
            seccompProfile: { type: 'RuntimeDefault' },
          },
          initContainers: [join],
          containers: [serve],
          volumes: [
            { name: 'chunks', projected: { sources } },
            { name: 'catalog', emptyDir: {} },
            { name: 'scratch', emptyDir: {} },
          ],
        },
      },
    },
  };
  const service: Service = {
    ...typeMeta(kinds.Service),
    metadata,
    spec: { selector: podLabels, ports: [{ name: 'grpc', port: PORT }] },
  };
  return { deployment, service, address: `${name}.${namespace}.svc:${PORT}` };
}
