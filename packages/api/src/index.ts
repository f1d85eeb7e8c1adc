// Nothing here loads zod. The schemas are in `@olm-ts/api/schemas`, the CRDs in `@olm-ts/api/crds`.
export type {
  CustomResourceDefinitionVersion,
  JSONSchemaProps,
} from 'kubernetes-types/apiextensions/v1.js';
export type { DeploymentSpec } from 'kubernetes-types/apps/v1.js';
export type {
  Affinity,
  Container,
  ContainerStatus,
  EnvFromSource,
  EnvVar,
  ObjectReference,
  PodSpec,
  PodTemplateSpec,
  ResourceRequirements,
  Toleration,
  Volume,
  VolumeMount,
} from 'kubernetes-types/core/v1.js';
export type {
  LabelSelector,
  ManagedFieldsEntry,
  OwnerReference,
  Time,
} from 'kubernetes-types/meta/v1.js';
export type { PolicyRule, RoleRef, Subject } from 'kubernetes-types/rbac/v1.js';
export type {
  APIService,
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Event,
  Job,
  Lease,
  MutatingWebhookConfiguration,
  Namespace,
  NetworkPolicy,
  Pod,
  ReplicaSet,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from './built-in-types.ts';
export type { CatalogEntry, Property } from './catalog-entry.ts';
export { byName, getOrCreate, groupBy } from './collections.ts';
export { datedConditions, findCondition, isConditionTrue } from './conditions.ts';
export {
  accountsOf,
  apiServiceName,
  conversionWebhookOf,
  CSV_FINALIZER,
  declaredApis,
  deploymentsOf,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  permissionsOf,
  webhooksOf,
  type ScopedPermission,
} from './csv.ts';
export { CATALOG_SERVICE, EXTENSION_FINALIZER, isOurV1Crd, V1_LABELS } from './extension-marks.ts';
export { parseDuration } from './duration.ts';
export { compareText, isRecord, parseJson, recordOf, textOf } from './json.ts';
export {
  kinds,
  OLM_GROUP,
  OLM_V1_GROUP,
  resourceType,
  typeInCrd,
  typeMeta,
  v1Kinds,
  type ResourceType,
} from './kinds.ts';
export { exceededLimit, FIELD_LIMITS } from './limits.ts';
export { isDnsLabel, isDnsSubdomain } from './names.ts';
export {
  apiVersionOf,
  gvkOf,
  keyOf,
  ownerReferenceTo,
  parseKey,
  referenceTo,
  timestamp,
  type GroupVersionKind,
  type KubeObject,
  type Manifest,
  type Metadata,
  type NamespacedMetadata,
  type ObjectName,
} from './object.ts';
export {
  ANNOTATIONS,
  isCopiedCsv,
  labelledOwner,
  LABELS,
  MANAGED,
  MANAGED_SELECTOR,
  OLM_WRITER,
  ownerLabels,
} from './ownership.ts';
export type {
  ApiServiceDescription,
  CatalogSource,
  CatalogSourceStatus,
  ClusterCatalog,
  ClusterExtension,
  ClusterServiceVersion,
  Condition,
  CrdDescription,
  CsvStatus,
  InstallPlan,
  InstallPlanStatus,
  OLMConfig,
  Operator,
  OperatorCondition,
  OperatorGroup,
  PackageRule,
  Permission,
  PlanStep,
  RequirementStatus,
  StrategyDeployment,
  Subscription,
  SubscriptionCondition,
  SubscriptionConfig,
  SubscriptionStatus,
  UpgradePolicy,
  WebhookDescription,
} from './schemas/types.ts';
export {
  formatSelector,
  InvalidSelectorError,
  isLabelKey,
  isLabelValue,
  matchesSelector,
  parseSelector,
} from './selectors/selectors.ts';
export { isReachedByAll, whyUnsupported } from './versions/kubernetes.ts';
export { InvalidRangeError, parseRange, type VersionRange } from './versions/range.ts';
export {
  compareVersions,
  formatVersion,
  newestVersionFirst,
  parseTolerantVersion,
  parseVersion,
  type Version,
} from './versions/version.ts';
