import * as z from 'zod';
import {
  conditions,
  labelSelector,
  namespacedObject,
  objectReference,
  text,
  texts,
  time,
} from './common.ts';

const v1alpha2Spec = z.object({
  targetNamespaces: texts.describe('The namespaces to serve. Overrides selector.'),
  selector: labelSelector
    .optional()
    .describe('Selects them by label. With neither, all are served.'),
  serviceAccountName: text.describe(
    'Operators here are installed with the rights of this account.',
  ),
  staticProvidedAPIs: z.boolean().optional().describe('Freezes the olm.providedAPIs annotation.'),
});

const v1alpha2Status = z.object({
  namespaces: texts.describe('The namespaces served. A single empty name means all.'),
  serviceAccountRef: objectReference.optional(),
  lastUpdated: time,
});

const spec = v1alpha2Spec.extend({
  upgradeStrategy: z
    .enum(['Default', 'TechPreviewUnsafeFailForward'])
    .optional()
    .meta({ default: 'Default', description: 'Whether a failed upgrade may be replaced.' }),
});

const DESCRIPTION = 'Says which namespaces the operators in its namespace serve.';

export const operatorGroupSchema = z
  .object({
    ...namespacedObject,
    spec: spec.optional().meta({ default: { upgradeStrategy: 'Default' } }),
    status: v1alpha2Status.extend({ conditions }).optional(),
  })
  .describe(DESCRIPTION);

export const operatorGroupV1alpha2Schema = z
  .object({ ...namespacedObject, spec: v1alpha2Spec.optional(), status: v1alpha2Status.optional() })
  .describe(DESCRIPTION);
