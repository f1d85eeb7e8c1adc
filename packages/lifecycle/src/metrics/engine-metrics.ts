import { Counter, Histogram, Summary, type Registry } from 'prom-client';
import type { Telemetry } from '../runtime/context.ts';
import type { Olm } from '../start-olm.ts';
import { SECONDS_BUCKETS } from './api-metrics.ts';
import { addGauges } from './gauge.ts';

/** Counts what the reconcilers do. The queue metrics are named as client-go names them. */
export function workMetrics(registry: Registry): Required<Telemetry> {
  const registers = [registry];
  const work = new Histogram({
    name: 'workqueue_work_duration_seconds',
    help: 'Time to reconcile one key.',
    labelNames: ['name'],
    buckets: SECONDS_BUCKETS,
    registers,
  });
  const retries = new Counter({
    name: 'workqueue_retries_total',
    help: 'Reconciles that failed and were queued again.',
    labelNames: ['name'],
    registers,
  });
  const resolutions = new Summary({
    name: 'olm_resolution_duration_seconds',
    help: "Time to resolve a namespace's Subscriptions.",
    labelNames: ['outcome'],
    percentiles: [0.9, 0.95, 0.99],
    registers,
  });
  const warnings = new Counter({
    name: 'installplan_warnings_total',
    help: 'Warnings from the API server while applying InstallPlans.',
    registers,
  });
  const cacheErrors = new Counter({
    name: 'olm_cache_errors_total',
    help: 'Failed lists and watches, and objects that could not be cached.',
    labelNames: ['kind'],
    registers,
  });
  return {
    cacheFailed: (kind) => cacheErrors.inc({ kind }),
    reconciled(name, _key, seconds, error) {
      work.observe({ name }, seconds);
      retries.inc({ name }, error === undefined ? 0 : 1);
    },
    resolved: (outcome, seconds) => resolutions.observe({ outcome }, seconds),
    planWarned: () => warnings.inc(),
  };
}

export function observeEngine(registry: Registry, olm: Olm): void {
  let leads = false;
  olm.leading.then(
    () => (leads = true),
    () => undefined,
  );
  addGauges(registry, [
    {
      name: 'olm_leader',
      help: '1 if this process runs the reconcilers.',
      read: () => Number(leads),
    },
    {
      name: 'olm_stale_caches',
      help: 'Caches that are not receiving changes from the API server.',
      read: () => olm.cacheHealth().filter(({ stale }) => stale).length,
    },
    {
      name: 'workqueue_depth',
      help: 'Keys that wait to be reconciled.',
      labelNames: ['name'],
      read: () => Object.entries(olm.queueDepths()).map(([name, depth]) => [{ name }, depth]),
    },
  ]);
}
