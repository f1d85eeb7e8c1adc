import {
  apiServiceName,
  kinds,
  MANAGED,
  OLM_GROUP,
  typeMeta,
  type APIService,
  type ApiServiceDescription,
  type CustomResourceDefinition,
  type MutatingWebhookConfiguration,
  type LabelSelector,
  type ResourceType,
  type WebhookDescription,
} from '@olm-ts/api';
import { boundedName, contentHash } from '@olm-ts/naming';
import { labelsNaming, ownedByLabel, type InstallOwner } from '../owner.ts';
import { DEFAULT_PORT, serviceNameOf } from './serving.ts';

// The objects that tell the API server to call an operator. Each takes its CA bundle as base64.

/** The label that ties a webhook configuration to its description in the CSV. */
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
  namespace: string,
  { deploymentName = '', containerPort }: WebhookDescription | ApiServiceDescription,
) {
  return { namespace, name: serviceNameOf(deploymentName), port: containerPort || DEFAULT_PORT };
}

export function webhookConfigurationFor(
  owner: InstallOwner,
  description: WebhookDescription,
  { selector, caBundle, name }: { selector?: LabelSelector; caBundle: string; name?: string },
): WebhookConfiguration {
  const { generateName, deploymentName = '', type } = description;
  const webhook = {
    name: generateName,
    rules: description.rules,
    failurePolicy: description.failurePolicy,
    matchPolicy: description.matchPolicy,
    namespaceSelector: selector ?? {},
    objectSelector: description.objectSelector ?? {},
    sideEffects: description.sideEffects,
    timeoutSeconds: description.timeoutSeconds,
    admissionReviewVersions: description.admissionReviewVersions,
    ...(type === 'MutatingAdmissionWebhook' && {
      reinvocationPolicy: description.reinvocationPolicy,
    }),
  };
  const service = { ...serviceOf(owner.namespace, description), path: description.webhookPath };
  const suffix = contentHash([owner.namespace, deploymentName]).slice(0, 10);
  return {
    ...typeMeta(webhookType(description)),
    metadata: {
      name: name ?? `${generateName}-${suffix}`,
      generateName: `${generateName}-`,
      labels: {
        // As with OLM v0, it is no component of an Operator.
        ...Object.fromEntries(
          Object.entries(owner.labels ?? {}).filter(([key]) => !key.startsWith(`${OLM_GROUP}/`)),
        ),
        ...MANAGED,
        ...labelsNaming(owner),
        [WEBHOOK_NAME_LABEL]: webhookNameLabel(description),
        [WEBHOOK_HASH_LABEL]: contentHash([webhook, service]),
      },
    },
    webhooks: [{ ...webhook, clientConfig: { service, caBundle } }],
  };
}

export function conversionFor(
  namespace: string,
  description: WebhookDescription,
  caBundle?: string,
): Conversion {
  const service = { ...serviceOf(namespace, description), path: description.webhookPath ?? '/' };
  return {
    strategy: 'Webhook',
    webhook: {
      clientConfig: { service, caBundle },
      conversionReviewVersions: description.admissionReviewVersions,
    },
  };
}

export function apiServiceFor(
  owner: InstallOwner,
  description: ApiServiceDescription,
  { caBundle, annotations }: { caBundle: string; annotations?: Record<string, string> },
): APIService {
  const { group, version } = description;
  return {
    ...typeMeta(kinds.APIService),
    metadata: { ...ownedByLabel(owner, apiServiceName(description)), annotations },
    spec: {
      group,
      version,
      groupPriorityMinimum: 2000,
      versionPriority: 15,
      service: serviceOf(owner.namespace, description),
      caBundle,
    },
  };
}
