import type { Container, EnvVar, PodSpec, Volume, VolumeMount } from '@olm-ts/api';
import { DEFAULT_SETTINGS, type Settings } from '@olm-ts/lifecycle';

/** What may differ between installations. The Helm chart's values have the same names. */
export interface Installation extends Pick<
  Settings,
  'namespace' | 'pull' | 'allowedRegistries' | 'insecureRegistries' | 'protectedNamespaces'
> {
  /** The controller's image. */
  readonly image: string;
  readonly replicas: number;
  /** Whether to add the OperatorHub.io catalog. */
  readonly defaultCatalog: boolean;
  readonly logLevel: string;
  readonly resources: NonNullable<Container['resources']>;
  /** The size of the pod's temporary directory, in `Mi` or `Gi`. Catalogs are held to it. */
  readonly diskLimit: string;
  readonly nodeSelector: NonNullable<PodSpec['nodeSelector']>;
  readonly tolerations: NonNullable<PodSpec['tolerations']>;
  readonly affinity: NonNullable<PodSpec['affinity']>;
  /** Empty for the cluster's default. */
  readonly priorityClassName: string;
  readonly podAnnotations: Readonly<Record<string, string>>;
  readonly imagePullSecrets: NonNullable<PodSpec['imagePullSecrets']>;
  /** More flags for the controller. */
  readonly args: readonly string[];
  readonly env: readonly EnvVar[];
  readonly volumes: readonly Volume[];
  readonly volumeMounts: readonly VolumeMount[];
}

export const DEFAULT_INSTALLATION: Omit<Installation, 'image'> = {
  namespace: DEFAULT_SETTINGS.namespace,
  replicas: 1,
  pull: DEFAULT_SETTINGS.pull,
  allowedRegistries: [],
  insecureRegistries: [],
  protectedNamespaces: [],
  defaultCatalog: true,
  logLevel: 'info',
  resources: { requests: { cpu: '10m', memory: '128Mi' } },
  diskLimit: '16Gi',
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [],
  affinity: {},
  priorityClassName: '',
  podAnnotations: {},
  imagePullSecrets: [],
  args: [],
  env: [],
  volumes: [],
  volumeMounts: [],
};

/** Where upstream has the same object, the name is upstream's. */
export const NAMES = {
  operatorsNamespace: 'operators',
  deployment: 'olm-operator',
  serviceAccount: 'olm-operator-serviceaccount',
  clusterRole: 'system:controller:operator-lifecycle-manager',
  clusterRoleBinding: 'olm-operator-binding-olm',
  packageService: 'olm-package-server',
  copyViewer: 'copied-csv-viewer',
} as const;

/** Tells the controller of a limit that `resources` or a LimitRange puts on its disk. */
export const STORAGE_VARIABLE: EnvVar = {
  name: 'EPHEMERAL_STORAGE_MIB',
  valueFrom: { resourceFieldRef: { resource: 'limits.ephemeral-storage', divisor: '1Mi' } },
};

/** On everything that an installation makes. It tells our controller from upstream's. */
export const PART_OF = { 'app.kubernetes.io/part-of': 'olm-ts' } as const;
export const POD_LABELS = { app: NAMES.deployment, ...PART_OF } as const;
export const VERSION_LABEL = 'app.kubernetes.io/version';
