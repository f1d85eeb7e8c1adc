// An entry of its own, so that only operators load zod and the webhook server.
export { kinds, resourceType } from '@olm-ts/api';
export { z } from 'zod';
export { controllerReferenceTo } from './context.ts';
export { defineController, defineOperator, defineWebhook } from './definition.ts';
export type {
  Admission,
  Context,
  KindController,
  Operator,
  Owned,
  Watched,
  Webhook,
} from './definition.ts';
export { manifestsOf, type Release } from './manifests.ts';
export { defineResource } from './resource.ts';
export type {
  CustomObject,
  ObjectOf,
  OtherVersion,
  Resource,
  ResourceOptions,
} from './resource.ts';
export { start, type OperatorOptions, type RunningOperator } from './start.ts';
export type { WebhookServerOptions } from './webhook-server.ts';
