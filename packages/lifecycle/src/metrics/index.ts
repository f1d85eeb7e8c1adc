import type { ResponseRecord } from '@olm-ts/kube';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { Telemetry } from '../runtime/context.ts';
import type { Olm } from '../start-olm.ts';
import { subscriptionController } from '../subscription/controller.ts';
import { apiMetrics } from './api-metrics.ts';
import { observeEngine, workMetrics } from './engine-metrics.ts';
import { observeObjects } from './object-metrics.ts';

export interface Metrics {
  /** For `startOlm`. */
  readonly telemetry: Telemetry;
  /** For `connect`. */
  readonly onResponse: (response: ResponseRecord) => void;
  /** Adds an engine's state. Only the leader reports on objects, so sums over replicas are right. */
  observe(olm: Olm): void;
  readonly registry: Registry;
}

/** Upstream OLM's Prometheus metrics, and those of the queues, the API calls and the process. */
export function createMetrics(): Metrics {
  const registry = new Registry();
  // The default of 10 ms would keep an idle process busy.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 200 });
  const work = workMetrics(registry);
  let objects: ReturnType<typeof observeObjects> | undefined;
  return {
    registry,
    onResponse: apiMetrics(registry),
    telemetry: {
      ...work,
      reconciled(controller, key, seconds, error) {
        work.reconciled(controller, key, seconds, error);
        if (controller === subscriptionController.name) objects?.countSubscriptionSyncs(key);
      },
    },
    observe(olm) {
      observeEngine(registry, olm);
      olm.leading.then(
        () => (objects = observeObjects(registry, olm)),
        () => undefined,
      );
    },
  };
}
