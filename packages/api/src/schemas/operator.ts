import * as z from 'zod';
import { clusterObject, labelSelector, objectReferenceFields, olderCondition } from './common.ts';

const component = z.object({
  ...objectReferenceFields,
  conditions: z.array(olderCondition).optional(),
});

const status = z.object({
  components: z.object({ labelSelector, refs: z.array(component).optional() }).optional(),
});

export const operatorSchema = z
  .object({ ...clusterObject, spec: z.object({}).optional(), status: status.optional() })
  .describe('Lists the objects that make up one installed operator.');
