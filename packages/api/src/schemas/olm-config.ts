import * as z from 'zod';
import { clusterObject, conditions, labelSelector } from './common.ts';
import { imagePolicy, registryMirrors } from './image-rules.ts';
import { clusterUpgradePolicy, packageRule } from './policy.ts';

const features = z.object({
  disableCopiedCSVs: z
    .boolean()
    .optional()
    .describe('Removes the copies of operators that serve all namespaces.'),
  copiedCSVDetail: z
    .enum(['Auto', 'Console', 'Minimal'])
    .optional()
    .describe(
      'Console keeps what the console shows; Minimal, what lists need. Auto (the default) is Console where a console is served or the copies total under 50 MiB.',
    ),
  copiedCSVNamespaceSelector: labelSelector
    .optional()
    .describe(
      'Operators that serve all namespaces are copied only to these, and to protected ones.',
    ),
  packageServerSyncInterval: z
    .string()
    .regex(/^([0-9]+(\.[0-9]+)?(s|m|h))+$/)
    .optional()
    .describe("Has no effect: the package API serves a catalog's new content once it is loaded."),
});

const globalOperator = z.object({
  name: z.string(),
  namespace: z.string(),
  version: z.string().optional(),
  phase: z.string().optional(),
});

export const olmConfigSchema = z
  .object({
    ...clusterObject,
    spec: z
      .object({
        features: features.optional(),
        upgradePolicy: clusterUpgradePolicy
          .optional()
          .describe(
            'The default for every Subscription and extension, and the cluster-wide freeze.',
          ),
        imagePolicy: imagePolicy.optional(),
        registryMirrors: registryMirrors.optional(),
        packagePolicy: z
          .array(packageRule)
          .optional()
          .describe(
            'A namespace that some rules select may see and install only what one of them allows.',
          ),
      })
      .optional(),
    status: z
      .object({
        conditions,
        copiedCSVDetail: z
          .enum(['Console', 'Minimal'])
          .optional()
          .describe('The detail that applies.'),
        globalOperators: z
          .array(globalOperator)
          .optional()
          .describe('The CSVs that serve all namespaces, while copiedCSVNamespaceSelector is set.'),
      })
      .optional(),
  })
  .describe('Cluster-wide settings of OLM. Only the object named "cluster" counts.');
