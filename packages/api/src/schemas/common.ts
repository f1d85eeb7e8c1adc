import type { ObjectReference } from 'kubernetes-types/core/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import * as z from 'zod';
import { FIELD_LIMITS } from '../limits.ts';
import type { Metadata, NamespacedMetadata } from '../object.ts';

export const text = z.string().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();
export const boundedName = z.string().max(FIELD_LIMITS.name);
export const boundedList = <T extends z.ZodType>(item: T) => z.array(item).max(FIELD_LIMITS.items);
export const boundedMap = textMap.meta({ maxProperties: FIELD_LIMITS.items });
export const time = z.string().meta({ format: 'date-time' });
export const int32 = z.int32().meta({ format: 'int32' });
export const int64 = z.int().meta({ format: 'int64' });
export const intOrString = z
  .union([z.int(), z.string()])
  .meta({ 'x-kubernetes-int-or-string': true });

/**
 * A Kubernetes type inside one of ours. The CRD keeps it whole instead of spelling it out, which
 * keeps CRDs small and lets fields of newer Kubernetes releases through.
 */
export function embedded<T>(shape: z.ZodRawShape = {}): z.ZodType<T> {
  return z.looseObject(shape) as z.ZodType<T>;
}

const typeFields = { apiVersion: z.string(), kind: z.string() };
export const clusterObject = { ...typeFields, metadata: embedded<Metadata>({ name: z.string() }) };
export const namespacedObject = {
  ...typeFields,
  metadata: embedded<NamespacedMetadata>({ name: z.string() }),
};

export const labelSelector: z.ZodType<LabelSelector> = z.object({
  matchLabels: textMap,
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: texts }))
    .optional(),
});

export const objectReferenceFields = {
  apiVersion: text,
  kind: text,
  namespace: text,
  name: text,
  uid: text,
  resourceVersion: text,
  fieldPath: text,
};
export const objectReference: z.ZodType<ObjectReference> = z.object(objectReferenceFields);

export const gvkFields = { group: z.string(), version: z.string(), kind: z.string() };
export const icon = z.object({ base64data: z.string(), mediatype: z.string() });

/** Kubernetes' standard condition. */
export const condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: time,
  observedGeneration: int64.optional(),
});
export const conditions = z.array(condition).optional();

/** What OLM's older kinds record beside a condition's type and status, or a phase. */
export const transitionFields = {
  reason: text,
  message: text,
  lastTransitionTime: time.optional(),
  lastUpdateTime: time.optional(),
};
export const olderCondition = z.object({
  type: z.string(),
  status: z.string(),
  ...transitionFields,
});
