import type * as core from 'kubernetes-types/core/v1.js';
import * as z from 'zod';
import { FIELD_LIMITS } from '../limits.ts';
import {
  boundedList,
  boundedMap,
  boundedName,
  embedded,
  int32,
  int64,
  labelSelector,
  namespacedObject,
  objectReference,
  olderCondition,
  text,
  texts,
  time,
} from './common.ts';
import { upgradePolicySchema } from './policy.ts';

const named = <T>() => boundedList(embedded<T>({ name: z.string() })).optional();
const deployment = z.string().min(1).describe('The name of a Deployment in the CSV.');

export const subscriptionConfig = z.object({
  env: named<core.EnvVar>().describe('Set in every container, replacing those of the same name.'),
  envFrom: boundedList(embedded<core.EnvFromSource>()).optional(),
  volumes: named<core.Volume>(),
  volumeMounts: named<core.VolumeMount>(),
  tolerations: boundedList(embedded<core.Toleration>()).optional(),
  resources: embedded<core.ResourceRequirements>().optional(),
  nodeSelector: boundedMap,
  affinity: embedded<core.Affinity>().optional(),
  annotations: boundedMap,
  selector: labelSelector.optional(),
  replicas: boundedList(
    z.object({ deployment, count: int32.min(0).describe('How many pods it runs.') }),
  )
    .optional()
    .describe("Replica counts that override the CSV's, also after an upgrade."),
  args: boundedList(
    z.object({
      deployment,
      container: text.describe('Needed only if the Deployment has several containers.'),
      values: boundedList(z.string()).describe("Added after the container's own arguments."),
    }),
  )
    .optional()
    .describe('Further command-line arguments for the operator.'),
  imagePullSecrets: boundedList(
    z.object({ name: z.string().min(1).describe('A Secret in this namespace.') }),
  )
    .optional()
    .describe("Added to every pod, for pulling the operator's images."),
});

const spec = z.object({
  name: boundedName.describe('The package to install.'),
  source: boundedName.describe('The CatalogSource that holds the package.'),
  sourceNamespace: boundedName.describe('The namespace of that CatalogSource.'),
  channel: boundedName
    .optional()
    .describe('The channel to follow. Unset prefers the default channel.'),
  startingCSV: boundedName
    .optional()
    .describe('The version to install first. Upgrades still follow.'),
  installPlanApproval: boundedName
    .optional()
    .describe('Manual makes every install and upgrade wait for approval.'),
  version: z
    .string()
    .max(FIELD_LIMITS.version)
    .optional()
    .describe(
      'A version or npm-style range to stay within. An exact older version rolls back, after approval.',
    ),
  deletionPolicy: z
    .enum(['Orphan', 'Uninstall'])
    .optional()
    .describe(
      'What deleting the Subscription does: Orphan (the default) leaves the operator running; ' +
        'Uninstall removes it and keeps its CRDs and custom resources.',
    ),
  upgradePolicy: upgradePolicySchema
    .optional()
    .describe("When upgrades go ahead by themselves. Each unset field is the OLMConfig's."),
  config: subscriptionConfig.optional().describe("Changes to the operator's Deployments."),
});

export const subscriptionCondition = olderCondition
  .omit({ lastUpdateTime: true })
  .extend({ lastHeartbeatTime: time.optional() });

const status = z.object({
  currentCSV: text.describe('The CSV that the Subscription is moving to.'),
  installedCSV: text.describe('The CSV that exists in the namespace.'),
  runningVersion: text.describe('The last version that Succeeded.'),
  failedVersions: texts.describe('The upgrades that were rolled back, and are not tried again.'),
  state: text,
  reason: text,
  installPlanGeneration: z.int().optional(),
  installPlanRef: objectReference.optional(),
  installplan: z
    .object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uuid: z.string() })
    .optional(),
  catalogHealth: z
    .array(z.object({ catalogSourceRef: objectReference, healthy: z.boolean(), lastUpdated: time }))
    .optional(),
  conditions: z
    .array(subscriptionCondition)
    .optional()
    .describe('Ready is True once the wanted CSV has Succeeded; until then it says what blocks.'),
  observedGeneration: int64.optional().describe('The generation that this status describes.'),
  lastUpdated: time,
});

export const subscriptionSchema = z
  .object({ ...namespacedObject, spec, status: status.optional() })
  .describe('Installs an operator from a catalog and keeps it up to date.');
