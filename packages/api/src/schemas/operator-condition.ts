import * as z from 'zod';
import { boundedList, boundedName, condition, conditions, namespacedObject } from './common.ts';

/** The lengths are those of Kubernetes' own conditions. */
const reported = condition.extend({
  type: z.string().max(316),
  reason: z.string().max(1024),
  message: z.string().max(32_768),
});

const names = boundedList(boundedName).optional();

const v1Spec = z.object({
  deployments: names,
  serviceAccounts: names,
  overrides: boundedList(reported.partial({ lastTransitionTime: true }))
    .optional()
    .describe("An admin's conditions, which win over the operator's."),
});

const withSpec = <T extends z.ZodType>(spec: T) =>
  z
    .object({
      ...namespacedObject,
      spec: spec.optional(),
      status: z.object({ conditions }).optional(),
    })
    .describe('Lets an operator tell OLM about itself, such as that it cannot be upgraded now.');

export const operatorConditionV1Schema = withSpec(v1Spec);
export const operatorConditionSchema = withSpec(
  v1Spec.extend({
    conditions: boundedList(reported).optional().describe('Written by the operator.'),
  }),
);
