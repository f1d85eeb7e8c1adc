import { createControllerMetrics, type ControllerMetrics } from '@olm-ts/controller-kit/metrics';
import { Counter, Summary } from 'prom-client';
import type { Telemetry } from '../runtime/context.ts';
import type { Olm } from '../start-olm.ts';
import { subscriptionController } from '../subscription/controller.ts';
import { observeObjects } from './object-metrics.ts';

export interface Metrics extends Pick<ControllerMetrics, 'registry' | 'onResponse'> {
  /** For `startOlm`. */
  readonly telemetry: Telemetry;
  /** Adds an engine's state. Only the leader reports on objects, so sums over replicas are right. */
  observe(olm: Olm): void;
}

/** Upstream OLM's Prometheus metrics, and those of the queues, the API calls and the process. */
export function createMetrics(): Metrics {
  const general = createControllerMetrics('olm');
  const { registry, telemetry } = general;
  const resolutions = new Summary({
    name: 'olm_resolution_duration_seconds',
    help: "Time to resolve a namespace's Subscriptions.",
    labelNames: ['outcome'],
    percentiles: [0.9, 0.95, 0.99],
    registers: [registry],
  });
  const warnings = new Counter({
    name: 'installplan_warnings_total',
    help: 'Warnings from the API server while applying InstallPlans.',
    registers: [registry],
  });
  let objects: ReturnType<typeof observeObjects> | undefined;
  return {
    ...general,
    telemetry: {
      ...telemetry,
      resolved: (outcome, seconds) => resolutions.observe({ outcome }, seconds),
      planWarned: () => warnings.inc(),
      reconciled(controller, key, seconds, error) {
        telemetry.reconciled(controller, key, seconds, error);
        if (controller === subscriptionController.name) objects?.countSubscriptionSyncs(key);
      },
    },
    observe(olm) {
      general.observe(olm);
      olm.leading.then(
        () => (objects = observeObjects(registry, olm)),
        () => undefined,
      );
    },
  };
}
