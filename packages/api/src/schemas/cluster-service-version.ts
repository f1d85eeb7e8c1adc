import type { DeploymentSpec } from 'kubernetes-types/apps/v1.js';
import * as z from 'zod';
import {
  embedded,
  gvkFields,
  icon,
  int32,
  intOrString,
  labelSelector,
  namespacedObject,
  text,
  textMap,
  texts,
  time,
  transitionFields,
} from './common.ts';

const descriptors = z
  .array(
    z.object({
      path: z.string(),
      displayName: text,
      description: text,
      'x-descriptors': texts,
      value: z.unknown().optional(),
    }),
  )
  .optional();

export const crdDescription = z.object({
  name: z.string(),
  version: z.string(),
  kind: z.string(),
  displayName: text,
  description: text,
  resources: z
    .array(z.object({ name: z.string(), kind: z.string(), version: z.string() }))
    .optional(),
  specDescriptors: descriptors,
  statusDescriptors: descriptors,
  actionDescriptors: descriptors,
});

export const apiServiceDescription = crdDescription.extend({
  group: z.string(),
  deploymentName: text,
  containerPort: int32.optional(),
});

const ownedAndRequired = <T extends z.ZodType>(description: T) =>
  z
    .object({ owned: z.array(description).optional(), required: z.array(description).optional() })
    .optional();

export const permission = z.object({
  serviceAccountName: z.string(),
  rules: z.array(
    z.object({
      verbs: z.array(z.string()),
      apiGroups: texts,
      resources: texts,
      resourceNames: texts,
      nonResourceURLs: texts,
    }),
  ),
});

export const strategyDeployment = z.object({
  name: z.string(),
  label: textMap,
  spec: embedded<DeploymentSpec>({ selector: labelSelector, template: embedded() }),
});

export const webhookDescription = z.object({
  type: z.enum(['ValidatingAdmissionWebhook', 'MutatingAdmissionWebhook', 'ConversionWebhook']),
  generateName: z.string(),
  deploymentName: text,
  containerPort: int32.min(1).max(65535).optional().meta({ default: 443 }),
  targetPort: intOrString.optional(),
  webhookPath: text,
  rules: z
    .array(
      z.object({
        operations: texts,
        apiGroups: texts,
        apiVersions: texts,
        resources: texts,
        scope: text,
      }),
    )
    .optional(),
  failurePolicy: text,
  matchPolicy: text,
  objectSelector: labelSelector.optional(),
  sideEffects: z.string(),
  timeoutSeconds: int32.optional(),
  admissionReviewVersions: z.array(z.string()),
  reinvocationPolicy: text,
  conversionCRDs: texts,
});

const link = z.object({ name: text, url: text });

const spec = z.object({
  displayName: z.string(),
  description: text,
  version: text,
  release: text.describe('Tells apart several packagings of one version.'),
  replaces: text.describe('The CSV in this namespace that this one upgrades.'),
  skips: texts,
  minKubeVersion: text,
  maturity: text,
  install: z
    .object({
      strategy: z.string(),
      spec: z
        .object({
          deployments: z.array(strategyDeployment),
          permissions: z.array(permission).optional(),
          clusterPermissions: z.array(permission).optional(),
        })
        .optional(),
    })
    .describe("The operator's Deployments and the permissions that they need."),
  installModes: z
    .array(z.object({ type: z.string(), supported: z.boolean() }))
    .optional()
    .describe('The kinds of OperatorGroup that the operator can serve.'),
  customresourcedefinitions: ownedAndRequired(crdDescription),
  apiservicedefinitions: ownedAndRequired(apiServiceDescription),
  nativeAPIs: z.array(z.object(gvkFields)).optional(),
  webhookdefinitions: z.array(webhookDescription).optional(),
  relatedImages: z.array(z.object({ name: z.string(), image: z.string() })).optional(),
  provider: link.optional(),
  links: z.array(link).optional(),
  maintainers: z.array(z.object({ name: text, email: text })).optional(),
  keywords: texts,
  icon: z.array(icon).optional(),
  labels: textMap,
  annotations: textMap,
  selector: labelSelector.optional(),
  cleanup: z.object({ enabled: z.boolean() }).optional(),
});

export const requirementStatus = z.object({
  ...gvkFields,
  name: z.string(),
  status: z.string(),
  message: z.string(),
  uuid: text,
  dependents: z
    .array(z.object({ ...gvkFields, status: z.string(), uuid: text, message: text }))
    .optional(),
});

const transition = z.object({ phase: text, ...transitionFields });

const status = transition.extend({
  conditions: z.array(transition).optional().describe('The latest changes of phase or reason.'),
  requirementStatus: z.array(requirementStatus).optional(),
  certsLastUpdated: time.optional(),
  certsRotateAt: time.optional(),
  cleanup: z
    .object({
      pendingDeletion: z
        .array(
          z.object({
            group: z.string(),
            kind: z.string(),
            instances: z.array(z.object({ name: z.string(), namespace: text })),
          }),
        )
        .optional(),
    })
    .optional(),
});

export const clusterServiceVersionSchema = z
  .object({ ...namespacedObject, spec, status: status.optional() })
  .describe('One version of an operator: how to run it, and what it provides and requires.');
