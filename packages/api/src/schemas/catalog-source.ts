import type { Affinity, Toleration } from 'kubernetes-types/core/v1.js';
import * as z from 'zod';
import {
  boundedList,
  boundedMap,
  boundedName,
  conditions,
  embedded,
  icon,
  intOrString,
  namespacedObject,
  text,
  time,
} from './common.ts';

const grpcPodConfig = z.object({
  nodeSelector: boundedMap,
  tolerations: boundedList(embedded<Toleration>()).optional(),
  affinity: embedded<Affinity>().optional(),
  priorityClassName: text,
  securityContextConfig: z
    .enum(['legacy', 'restricted'])
    .optional()
    .describe("Unset follows the namespace's pod security level."),
  memoryTarget: intOrString.optional().describe("The pod's memory request and GOMEMLIMIT."),
  extractContent: z
    .object({ catalogDir: z.string(), cacheDir: text })
    .optional()
    .describe('Serves this directory of the image instead of running the image.'),
});

const location = z.string().max(1024).optional();

const spec = z.object({
  sourceType: boundedName.describe('grpc (with image or address), or configmap (with configMap).'),
  image: location.describe('A catalog image.'),
  address: location.describe('host:port of a registry server that is already running.'),
  configMap: boundedName
    .optional()
    .describe('A ConfigMap in this namespace that holds the catalog.'),
  priority: z.int().optional().describe('Dependencies prefer catalogs of higher priority.'),
  secrets: boundedList(boundedName)
    .optional()
    .describe('Pull secrets for the catalog and its bundles.'),
  updateStrategy: z
    .object({
      registryPoll: z
        .object({ interval: text.describe('How often to look for a new image, such as 45m.') })
        .optional(),
    })
    .optional(),
  grpcPodConfig: grpcPodConfig.optional().describe('Settings of the pod that serves the image.'),
  displayName: text,
  description: text,
  publisher: text,
  icon: icon.optional(),
});

const status = z.object({
  reason: text,
  message: text,
  latestImageRegistryPoll: time.optional(),
  configMapReference: z
    .object({
      name: z.string(),
      namespace: z.string(),
      uid: text,
      resourceVersion: text,
      lastUpdateTime: time.optional(),
    })
    .optional(),
  registryService: z
    .object({
      protocol: text,
      serviceName: text,
      serviceNamespace: text,
      port: text,
      createdAt: time.optional(),
    })
    .optional(),
  connectionState: z
    .object({ address: text, lastObservedState: z.string(), lastConnect: time.optional() })
    .optional(),
  conditions,
});

export const catalogSourceSchema = z
  .object({ ...namespacedObject, spec, status: status.optional() })
  .describe('A catalog of operators that Subscriptions can install from.');
