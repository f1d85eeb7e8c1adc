// What the API server and common admission controllers do that OpenAPI does not say.
import type { Field, Fields } from './field.ts';
import type { JsonObject } from './values.ts';

const each = (field: Field, names: string): Fields =>
  Object.fromEntries(names.split(' ').map((name) => [name, field]));
const filled = (names: string) => each({ filled: true }, names);
const presenceMatters = (names: string) => each({ presenceMatters: true }, names);

const WEBHOOK: Fields = {
  failurePolicy: { default: 'Fail' },
  matchPolicy: { default: 'Equivalent' },
  reinvocationPolicy: { default: 'Never' },
  timeoutSeconds: { default: 10 },
};
const SCHEMA = { type: 'apiextensions.v1.JSONSchemaProps', presenceMatters: true };

/** Laid over the generated table, field by field. */
export const REFINEMENTS: Readonly<Record<string, Fields>> = {
  'admissionregistration.v1.MutatingWebhook': WEBHOOK,
  'admissionregistration.v1.RuleWithOperations': { scope: { default: '*' } },
  'admissionregistration.v1.ServiceReference': { port: { default: 443 } },
  'admissionregistration.v1.ValidatingWebhook': WEBHOOK,
  'admissionregistration.v1.WebhookClientConfig': filled('caBundle'),
  'apiextensions.v1.CustomResourceDefinitionNames': filled('listKind singular'),
  'apiextensions.v1.CustomResourceDefinitionSpec': { versions: { exact: true } },
  'apiextensions.v1.CustomResourceSubresources': presenceMatters('status'),
  'apiextensions.v1.JSONSchemaProps': {
    ...each(SCHEMA, 'additionalProperties items'),
    ...presenceMatters('default example'),
  },
  'apiextensions.v1.WebhookClientConfig': filled('caBundle'),
  'apiregistration.v1.APIServiceSpec': filled('caBundle'),
  'apps.v1.DeploymentStrategy': filled('type'),
  'core.v1.Capabilities': { drop: { set: true } },
  'core.v1.Container': {
    ...filled('imagePullPolicy terminationMessagePath terminationMessagePolicy'),
    envFrom: { set: true, exact: true },
  },
  'core.v1.HTTPGetAction': filled('path scheme'),
  'core.v1.ObjectFieldSelector': filled('apiVersion'),
  'core.v1.PersistentVolumeClaimSpec': presenceMatters('storageClassName'),
  'core.v1.PodSpec': {
    ...filled('dnsPolicy nodeName restartPolicy schedulerName serviceAccount serviceAccountName'),
    initContainers: { ordered: true },
    nodeSelector: { map: 'granular' },
    readinessGates: { set: true },
    tolerations: { set: true, exact: true },
  },
  'core.v1.Probe': filled('failureThreshold periodSeconds successThreshold timeoutSeconds'),
  'core.v1.Secret': filled('type'),
  'core.v1.ServiceAccount': { imagePullSecrets: { keys: ['name'] } },
  'core.v1.ServicePort': filled('nodePort targetPort'),
  'core.v1.ServiceSpec': filled(
    'clusterIP clusterIPs externalTrafficPolicy healthCheckNodePort ipFamilies sessionAffinity type',
  ),
  'core.v1.Toleration': { operator: { default: 'Equal' } },
  'core.v1.Volume': presenceMatters('emptyDir'),
  'meta.v1.ObjectMeta': filled('name namespace'),
  'networking.v1.NetworkPolicyPeer': presenceMatters('namespaceSelector podSelector'),
  'networking.v1.NetworkPolicyPort': { protocol: { default: 'TCP' } },
  'networking.v1.NetworkPolicySpec': filled('policyTypes'),
  'policy.v1.PodDisruptionBudgetSpec': presenceMatters('selector'),
  'rbac.v1.RoleRef': filled('apiGroup'),
  'rbac.v1.Subject': filled('apiGroup'),
};

/** These grant, guard or select, so an addition changes their meaning as much as a removal. */
export const EXACT_TYPES: ReadonlySet<string> = new Set([
  'admissionregistration.v1.MutatingWebhookConfiguration',
  'admissionregistration.v1.ValidatingWebhookConfiguration',
  'meta.v1.LabelSelector',
  'networking.v1.NetworkPolicy',
  'rbac.v1.ClusterRole',
  'rbac.v1.ClusterRoleBinding',
  'rbac.v1.Role',
  'rbac.v1.RoleBinding',
]);

const HANDLERS = ['exec', 'grpc', 'httpGet', 'sleep', 'tcpSocket'];
const among = (names: string[]) => (name: string) => names.includes(name);

/** By type, tells the fields of which the server accepts only one. */
export const ALTERNATIVES: Readonly<Record<string, (name: string) => boolean>> = {
  'core.v1.EnvVar': among(['value', 'valueFrom']),
  'core.v1.EnvVarSource': () => true,
  'core.v1.LifecycleHandler': among(HANDLERS),
  'core.v1.Probe': among(HANDLERS),
  'core.v1.Volume': (name) => name !== 'name',
  'policy.v1.PodDisruptionBudgetSpec': among(['maxUnavailable', 'minAvailable']),
};

/** By type, the fields that the server works out from others, and that go stale when those change. */
export const DERIVED: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  'apps.v1.DaemonSetUpdateStrategy': { rollingUpdate: ['type'] },
  'apps.v1.DeploymentStrategy': { rollingUpdate: ['type'] },
  'apps.v1.StatefulSetUpdateStrategy': { rollingUpdate: ['type'] },
  'core.v1.PodSpec': {
    serviceAccount: ['serviceAccountName'],
    serviceAccountName: ['serviceAccount'],
  },
  'core.v1.ServiceSpec': { clusterIPs: ['clusterIP'] },
  'networking.v1.NetworkPolicySpec': { policyTypes: ['egress'] },
};

/** Likewise, but a person may have chosen the value instead, and then it stays. */
export const DEFAULTED_FROM: typeof DERIVED = {
  'core.v1.Container': { imagePullPolicy: ['image'] },
};

const haveOneName = (a: JsonObject, b: JsonObject) => Boolean(a.name) && a.name === b.name;

/** By type, whether an item that we ask for leaves no room in its list for another. */
export const DISPLACES: Readonly<Record<string, (ours: JsonObject, other: JsonObject) => boolean>> =
  {
    'core.v1.ContainerPort': haveOneName,
    'core.v1.ServicePort': haveOneName,
    // An object has one controller, and an owner takes over from an earlier one of its kind.
    'meta.v1.OwnerReference': (ours, other) =>
      ours.kind === other.kind || Boolean(ours.controller && other.controller),
  };

/** The fields in which the server does not store `false` or `0`. Elsewhere those count. */
export const DROPPED_WHEN_ZERO: ReadonlySet<string> = new Set(
  `chapAuthDiscovery chapAuthSession deprecated exclusiveMaximum exclusiveMinimum globalDefault
  healthCheckNodePort hostIPC hostNetwork hostPID hostPort initialDelaySeconds insecureSkipTLSVerify
  minReadySeconds nodePort nullable partition paused preserveUnknownFields priority
  publishNotReadyAddresses readOnly sslEnabled stdin stdinOnce tty uniqueItems unschedulable
  x-kubernetes-embedded-resource x-kubernetes-int-or-string`.split(/\s+/),
);

/** The annotations that ask cert-manager or OpenShift to own an object's CA bundles. */
export const CA_INJECTION =
  /^(cert-manager\.io\/inject-|service\.\w+\.openshift\.io\/inject-cabundle$)/;
