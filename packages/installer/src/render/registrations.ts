import {
  apiServiceName,
  kinds,
  MANAGED,
  ownerLabels,
  typeMeta,
  type APIService,
  type ApiServiceDescription,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type LabelSelector,
  type MutatingWebhookConfiguration,
  type OperatorGroup,
  type ResourceType,
  type WebhookDescription,
} from '@olm-ts/api';
import { boundedName, contentHash } from '@olm-ts/naming';
import { selectorOf, targetLabel } from '@olm-ts/tenancy';
import { ownedByLabel } from '../csv/ownership.ts';
import { DEFAULT_PORT, serviceNameOf } from './serving.ts';

// The objects that tell the API server to call an operator. Each takes its CA bundle as base64.

export const WEBHOOK_NAME_LABEL = 'olm.webhook-description-generate-name';
const WEBHOOK_HASH_LABEL = 'olm.webhook-description-hash';

/** Of either kind: a validating one has the same fields, but for `reinvocationPolicy`. */
export type WebhookConfiguration = MutatingWebhookConfiguration;
export type Conversion = NonNullable<CustomResourceDefinition['spec']['conversion']>;

export function webhookType({ type }: WebhookDescription): ResourceType<WebhookConfiguration> {
  return type === 'MutatingAdmissionWebhook'
    ? kinds.MutatingWebhookConfiguration
    : kinds.ValidatingWebhookConfiguration;
}

/** The `generateName` of a webhook as a label value, which has at most 63 characters. */
export function webhookNameLabel({ generateName }: WebhookDescription): string {
  return generateName.length <= 63 ? generateName : boundedName([generateName]);
}

function serviceOf(
  csv: ClusterServiceVersion,
  { deploymentName = '', containerPort }: WebhookDescription | ApiServiceDescription,
) {
  const { namespace } = csv.metadata;
  return { namespace, name: serviceNameOf(deploymentName), port: containerPort || DEFAULT_PORT };
}

function namespaceSelectorOf(group: OperatorGroup | undefined): LabelSelector | undefined {
  if (!group?.spec?.targetNamespaces?.length) return group && selectorOf(group);
  return { matchLabels: { [targetLabel(group)]: '' } };
}

export function webhookConfigurationFor(
  csv: ClusterServiceVersion,
  description: WebhookDescription,
  { group, caBundle, name }: { group?: OperatorGroup; caBundle: string; name?: string },
): WebhookConfiguration {
  const { generateName, deploymentName = '', type } = description;
  const webhook = {
    name: generateName,
    rules: description.rules,
    failurePolicy: description.failurePolicy,
    matchPolicy: description.matchPolicy,
    namespaceSelector: namespaceSelectorOf(group) ?? {},
    objectSelector: description.objectSelector ?? {},
    sideEffects: description.sideEffects,
    timeoutSeconds: description.timeoutSeconds,
    admissionReviewVersions: description.admissionReviewVersions,
    ...(type === 'MutatingAdmissionWebhook' && {
      reinvocationPolicy: description.reinvocationPolicy,
    }),
  };
  const service = { ...serviceOf(csv, description), path: description.webhookPath };
  const suffix = contentHash([csv.metadata.namespace, deploymentName]).slice(0, 10);
  return {
    ...typeMeta(webhookType(description)),
    metadata: {
      name: name ?? `${generateName}-${suffix}`,
      generateName: `${generateName}-`,
      labels: {
        ...MANAGED,
        ...ownerLabels(csv),
        [WEBHOOK_NAME_LABEL]: webhookNameLabel(description),
        [WEBHOOK_HASH_LABEL]: contentHash([webhook, service]),
      },
    },
    webhooks: [{ ...webhook, clientConfig: { service, caBundle } }],
  };
}

export function conversionFor(
  csv: ClusterServiceVersion,
  description: WebhookDescription,
  caBundle?: string,
): Conversion {
  const service = { ...serviceOf(csv, description), path: description.webhookPath ?? '/' };
  return {
    strategy: 'Webhook',
    webhook: {
      clientConfig: { service, caBundle },
      conversionReviewVersions: description.admissionReviewVersions,
    },
  };
}

export function apiServiceFor(
  csv: ClusterServiceVersion,
  description: ApiServiceDescription,
  { caBundle, annotations }: { caBundle: string; annotations?: Record<string, string> },
): APIService {
  const { group, version } = description;
  return {
    ...typeMeta(kinds.APIService),
    metadata: { ...ownedByLabel(csv, apiServiceName(description)), annotations },
    spec: {
      group,
      version,
      groupPriorityMinimum: 2000,
      versionPriority: 15,
      service: serviceOf(csv, description),
      caBundle,
    },
  };
}
