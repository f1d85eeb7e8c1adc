import * as z from 'zod';
import {
  gvkFields,
  namespacedObject,
  objectReference,
  olderCondition,
  text,
  time,
} from './common.ts';

export const planStep = z.object({
  resolving: z.string().describe('The CSV that this step belongs to.'),
  status: z.string(),
  optional: z.boolean().optional().describe('Skipped if the cluster does not serve the kind.'),
  resource: z.object({
    ...gvkFields,
    name: z.string(),
    sourceName: z.string(),
    sourceNamespace: z.string(),
    manifest: text.describe('The object as JSON, or a reference to the stored bundle.'),
  }),
});

const bundleLookup = z.object({
  path: z.string(),
  identifier: z.string(),
  replaces: z.string(),
  catalogSourceRef: objectReference,
  properties: text,
  conditions: z.array(olderCondition).optional(),
});

const spec = z.object({
  clusterServiceVersionNames: z.array(z.string()),
  approval: z.string().describe('Automatic or Manual.'),
  approved: z.boolean().describe('Set to true to let a Manual plan run.'),
  generation: z.int().optional(),
  source: text,
  sourceNamespace: text,
});

const status = z.object({
  phase: z.string(),
  message: text,
  conditions: z.array(olderCondition.partial()).optional(),
  startTime: time.optional(),
  catalogSources: z.array(z.string()),
  plan: z.array(planStep).optional(),
  bundleLookups: z.array(bundleLookup).optional(),
  signatures: z
    .array(z.object({ image: z.string(), digest: z.string(), signers: z.array(z.string()) }))
    .optional()
    .describe('Who signed each bundle that an image policy covered when the plan was made.'),
  attenuatedServiceAccountRef: objectReference.optional(),
});

export const installPlanSchema = z
  .object({ ...namespacedObject, spec, status: status.optional() })
  .describe('The objects that an install or upgrade will write.');
