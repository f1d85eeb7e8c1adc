import type { ResponseRecord } from '@olm-ts/kube';
import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import type { Running } from '../manager.ts';
import type { Telemetry } from '../runtime.ts';
import { addGauges } from './gauges.ts';

/** A Prometheus registry, and the hooks that feed it. */
export interface ControllerMetrics {
  readonly registry: Registry;
  /** For `createManager`. */
  readonly telemetry: Required<Telemetry>;
  /** For `connect`. */
  readonly onResponse: (response: ResponseRecord) => void;
  /** Adds the state of the queues, the caches and the leadership. */
  observe(running: Running): void;
}

const SECONDS_BUCKETS = [0.005, 0.025, 0.1, 0.25, 1, 5, 30];

/**
 * Metrics of the queues, caches, API calls and process. Those that client-go has keep its names, so
 * that existing dashboards work. The others begin with `prefix`.
 */
export function createControllerMetrics(prefix: string): ControllerMetrics {
  const registry = new Registry();
  // The default of 10 ms would keep an idle process busy.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 200 });
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[]) =>
    new Counter({ name, help, labelNames, registers });
  const timer = (name: string, help: string, labelNames: string[]) =>
    new Histogram({ name, help, labelNames, buckets: SECONDS_BUCKETS, registers });

  const work = timer('workqueue_work_duration_seconds', 'Time to reconcile one key.', ['name']);
  const retries = counter(
    'workqueue_retries_total',
    'Reconciles that failed and were queued again.',
    ['name'],
  );
  const cacheErrors = counter(
    `${prefix}_cache_errors_total`,
    'Failed lists and watches, and objects that could not be cached.',
    ['kind'],
  );
  const requests = counter('rest_client_requests_total', 'Requests to the API server.', [
    'code',
    'method',
  ]);
  const durations = timer(
    'rest_client_request_duration_seconds',
    'Time until the API server began to answer, queueing included.',
    ['verb'],
  );

  return {
    registry,
    telemetry: {
      cacheFailed: (kind) => cacheErrors.inc({ kind }),
      reconciled(name, _key, seconds, error) {
        work.observe({ name }, seconds);
        retries.inc({ name }, error === undefined ? 0 : 1);
      },
    },
    onResponse({ method, status, durationMs }) {
      requests.inc({ code: status ?? '<error>', method });
      durations.observe({ verb: method }, durationMs / 1000);
    },
    observe(running) {
      addGauges(registry, [
        {
          name: `${prefix}_leader`,
          help: '1 if this process runs the reconcilers.',
          read: () => Number(running.isLeading()),
        },
        {
          name: `${prefix}_stale_caches`,
          help: 'Caches that are not receiving changes from the API server.',
          read: () => running.cacheHealth().filter(({ stale }) => stale).length,
        },
        {
          name: 'workqueue_depth',
          help: 'Keys that wait to be reconciled.',
          labelNames: ['name'],
          read: () => Object.entries(running.queueDepths()).map(([name, size]) => [{ name }, size]),
        },
      ]);
    },
  };
}
