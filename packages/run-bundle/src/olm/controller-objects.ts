import {
  CATALOG_SERVICE,
  kinds,
  typeMeta,
  type Container,
  type Deployment,
  type NetworkPolicy,
  type Service,
} from '@olm-ts/api';
import manifest from '../../package.json' with { type: 'json' };
import {
  NAMES,
  PART_OF,
  POD_LABELS,
  STORAGE_VARIABLE,
  VERSION_LABEL,
  type Installation,
} from './installation.ts';

const PORTS = [
  { name: 'metrics', containerPort: 8080 },
  { name: 'packages', containerPort: 5443 },
  { name: 'catalogs', containerPort: 8443 },
];

/** The ways to reach the controller's pods. */
export function networkObjects(namespace: string): [Service, Service, NetworkPolicy] {
  const service = (name: string, targetPort: string): Service => ({
    ...typeMeta(kinds.Service),
    metadata: { name, namespace, labels: PART_OF },
    spec: { selector: POD_LABELS, ports: [{ name: 'https', port: 443, targetPort }] },
  });
  return [
    service(NAMES.packageService, 'packages'),
    service(CATALOG_SERVICE, 'catalogs'),
    {
      // Lets the controller work in a namespace that denies all traffic, as upstream's does.
      ...typeMeta(kinds.NetworkPolicy),
      metadata: { name: 'olm-ts', namespace, labels: PART_OF },
      spec: {
        podSelector: { matchLabels: POD_LABELS },
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ ports: PORTS.map(({ containerPort: port }) => ({ protocol: 'TCP', port })) }],
        egress: [{}],
      },
    },
  ];
}

export function controllerDeployment(installation: Installation): Deployment {
  const { namespace, replicas, nodeSelector, tolerations, imagePullSecrets, volumes } =
    installation;
  const { affinity, priorityClassName, podAnnotations } = installation;
  const selector = { matchLabels: POD_LABELS };
  const labels = { ...POD_LABELS, [VERSION_LABEL]: manifest.version };
  return {
    ...typeMeta(kinds.Deployment),
    metadata: { name: NAMES.deployment, namespace, labels },
    spec: {
      replicas,
      selector,
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
      template: {
        metadata: {
          labels,
          ...(Object.keys(podAnnotations).length > 0 && { annotations: podAnnotations }),
        },
        spec: {
          serviceAccountName: NAMES.serviceAccount,
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [containerOf(installation)],
          volumes: [{ name: 'tmp', emptyDir: { sizeLimit: installation.diskLimit } }, ...volumes],
          nodeSelector,
          topologySpreadConstraints: [
            {
              topologyKey: 'kubernetes.io/hostname',
              maxSkew: 1,
              whenUnsatisfiable: 'ScheduleAnyway',
              labelSelector: selector,
            },
          ],
          // The server drops an empty list, and every later `kubectl apply` would send it again.
          ...(tolerations.length > 0 && { tolerations }),
          ...(Object.keys(affinity).length > 0 && { affinity }),
          ...(priorityClassName && { priorityClassName }),
          ...(imagePullSecrets.length > 0 && { imagePullSecrets }),
        },
      },
    },
  };
}

function containerOf(installation: Installation): Container {
  const flags = {
    namespace: installation.namespace,
    'helper-image': installation.image,
    'package-service': NAMES.packageService,
    'owner-cluster-role': NAMES.clusterRole,
    pull: installation.pull,
    'allow-registry': installation.allowedRegistries.join(','),
    'insecure-registry': installation.insecureRegistries.join(','),
    'protected-namespace': installation.protectedNamespaces.join(','),
    'log-level': installation.logLevel,
    'disk-limit': installation.diskLimit,
  };
  const args = Object.entries(flags).flatMap(([flag, value]) =>
    value ? `--${flag}=${value}` : [],
  );
  const probe = (path: string) => ({ httpGet: { path, port: 'metrics' }, timeoutSeconds: 5 });
  return {
    name: NAMES.deployment,
    image: installation.image,
    args: [...args, ...installation.args],
    env: [STORAGE_VARIABLE, ...installation.env],
    ports: PORTS,
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: { ...probe('/readyz'), periodSeconds: 2, failureThreshold: 5 },
    resources: installation.resources,
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }, ...installation.volumeMounts],
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  };
}
