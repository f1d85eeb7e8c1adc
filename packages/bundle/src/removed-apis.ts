import { gvkOf, permissionsOf, type ClusterServiceVersion, type KubeObject } from '@olm-ts/api';

/** Kinds that Kubernetes stopped serving in one API version. */
export interface RemovedApi {
  /** The first release without it, such as `1.25`. */
  readonly removedIn: string;
  readonly apiVersion: string;
  readonly kinds: readonly string[];
  /** The API version to use instead, if there is one. */
  readonly successor?: string | undefined;
}

const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io';
const FLOW_KINDS = 'FlowSchema PriorityLevelConfiguration';

// The release, the API version, its kinds, and its successor.
// prettier-ignore
const ROWS: [string, string, string, string?][] = [
  ['1.16', 'extensions/v1beta1', 'DaemonSet Deployment ReplicaSet', 'apps/v1'],
  ['1.16', 'extensions/v1beta1', 'NetworkPolicy', 'networking.k8s.io/v1'],
  ['1.16', 'extensions/v1beta1', 'PodSecurityPolicy'],
  ['1.16', 'apps/v1beta1', 'Deployment ReplicaSet StatefulSet', 'apps/v1'],
  ['1.16', 'apps/v1beta2', 'DaemonSet Deployment ReplicaSet StatefulSet', 'apps/v1'],
  ['1.22', 'admissionregistration.k8s.io/v1beta1', 'MutatingWebhookConfiguration ValidatingWebhookConfiguration', 'admissionregistration.k8s.io/v1'],
  ['1.22', 'apiextensions.k8s.io/v1beta1', 'CustomResourceDefinition', 'apiextensions.k8s.io/v1'],
  ['1.22', 'apiregistration.k8s.io/v1beta1', 'APIService', 'apiregistration.k8s.io/v1'],
  ['1.22', 'authentication.k8s.io/v1beta1', 'TokenReview', 'authentication.k8s.io/v1'],
  ['1.22', 'authorization.k8s.io/v1beta1', 'LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview', 'authorization.k8s.io/v1'],
  ['1.22', 'certificates.k8s.io/v1beta1', 'CertificateSigningRequest', 'certificates.k8s.io/v1'],
  ['1.22', 'coordination.k8s.io/v1beta1', 'Lease', 'coordination.k8s.io/v1'],
  ['1.22', 'extensions/v1beta1', 'Ingress', 'networking.k8s.io/v1'],
  ['1.22', 'networking.k8s.io/v1beta1', 'Ingress IngressClass', 'networking.k8s.io/v1'],
  ['1.22', 'rbac.authorization.k8s.io/v1beta1', 'ClusterRole ClusterRoleBinding Role RoleBinding', 'rbac.authorization.k8s.io/v1'],
  ['1.22', 'scheduling.k8s.io/v1beta1', 'PriorityClass', 'scheduling.k8s.io/v1'],
  ['1.22', 'storage.k8s.io/v1beta1', 'CSIDriver CSINode StorageClass VolumeAttachment', 'storage.k8s.io/v1'],
  ['1.25', 'autoscaling/v2beta1', 'HorizontalPodAutoscaler', 'autoscaling/v2'],
  ['1.25', 'batch/v1beta1', 'CronJob', 'batch/v1'],
  ['1.25', 'discovery.k8s.io/v1beta1', 'EndpointSlice', 'discovery.k8s.io/v1'],
  ['1.25', 'events.k8s.io/v1beta1', 'Event', 'events.k8s.io/v1'],
  ['1.25', 'node.k8s.io/v1beta1', 'RuntimeClass', 'node.k8s.io/v1'],
  ['1.25', 'policy/v1beta1', 'PodDisruptionBudget', 'policy/v1'],
  ['1.25', 'policy/v1beta1', 'PodSecurityPolicy'],
  ['1.26', 'autoscaling/v2beta2', 'HorizontalPodAutoscaler', 'autoscaling/v2'],
  ['1.26', `${FLOW_CONTROL}/v1beta1`, FLOW_KINDS, `${FLOW_CONTROL}/v1`],
  ['1.27', 'storage.k8s.io/v1beta1', 'CSIStorageCapacity', 'storage.k8s.io/v1'],
  ['1.29', `${FLOW_CONTROL}/v1beta2`, FLOW_KINDS, `${FLOW_CONTROL}/v1`],
  ['1.32', `${FLOW_CONTROL}/v1beta3`, FLOW_KINDS, `${FLOW_CONTROL}/v1`],
];

/** What Kubernetes' migration guide lists as removed, as of release 1.37. */
export const REMOVED_APIS: readonly RemovedApi[] = ROWS.map(
  ([removedIn, apiVersion, kinds, successor]) => ({
    removedIn,
    apiVersion,
    kinds: kinds.split(' '),
    successor,
  }),
);

/** One place where a bundle relies on an API that Kubernetes removed. */
export interface RemovedApiUse extends Omit<RemovedApi, 'kinds'> {
  readonly kind: string;
  /** Such as `PodDisruptionBudget web`. */
  readonly subject: string;
  /** An RBAC rule only hints at a use: it still installs, and may be there for older clusters. */
  readonly isCertain: boolean;
}

/** A use in words, with its way out. */
export function describeUse({ subject, apiVersion, removedIn, successor }: RemovedApiUse): string {
  const remedy = successor ? `Move to ${successor}.` : 'Remove it.';
  return `${subject} uses ${apiVersion}, which Kubernetes ${removedIn} removed. ${remedy}`;
}

function uses(
  subject: string,
  { apiVersion, kind }: Omit<KubeObject, 'metadata'>,
): RemovedApiUse[] {
  return REMOVED_APIS.filter(
    (api) => api.apiVersion === apiVersion && api.kinds.includes(kind),
  ).map(({ removedIn, successor }) => ({
    removedIn,
    apiVersion,
    successor,
    kind,
    subject,
    isCertain: true,
  }));
}

export const objectUses = (object: KubeObject) =>
  uses(`${object.kind} ${object.metadata.name}`, object);

export function nativeApiUses(csv: ClusterServiceVersion): RemovedApiUse[] {
  return (csv.spec.nativeAPIs ?? []).flatMap(({ group, version, kind }) =>
    uses(`${kind} in spec.nativeAPIs`, { apiVersion: `${group}/${version}`, kind }),
  );
}

/** The removed APIs in a bundle's objects, and in what its CSV requires, creates or is allowed. */
export function removedApiUses(
  csv: ClusterServiceVersion,
  manifests: readonly KubeObject[] = [],
): RemovedApiUse[] {
  const { owned, required } = csv.spec.customresourcedefinitions ?? {};
  return [
    ...manifests.flatMap(objectUses),
    ...nativeApiUses(csv),
    ...[...(owned ?? []), ...(required ?? [])].flatMap(({ name, resources }) =>
      (resources ?? []).flatMap(({ version, kind }) =>
        uses(`${kind} in the resources of ${name}`, { apiVersion: version, kind }),
      ),
    ),
    ...grantedUses(csv),
  ];
}

/** A rule names no version, so it tells only of a kind that has left its group altogether. */
function grantedUses(csv: ClusterServiceVersion): RemovedApiUse[] {
  const groupOf = (apiVersion = '') => gvkOf({ apiVersion, kind: '' }).group;
  const gone = REMOVED_APIS.filter(({ successor }) => !successor);
  return permissionsOf(csv).flatMap(({ serviceAccountName, rules }) =>
    gone.flatMap(({ kinds, ...api }) =>
      kinds
        .filter((kind) => {
          const plural = kind.toLowerCase().replace(/y$/, 'ie') + 's';
          return rules.some(
            (rule) =>
              rule.apiGroups?.includes(groupOf(api.apiVersion)) && rule.resources?.includes(plural),
          );
        })
        .map((kind) => ({
          ...api,
          kind,
          subject: `A rule of ${serviceAccountName} for ${kind}`,
          isCertain: false,
        })),
    ),
  );
}
