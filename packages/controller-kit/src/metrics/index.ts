// An entry of its own, so that only those who ask for metrics load prom-client.
export { createControllerMetrics, type ControllerMetrics } from './controller-metrics.ts';
export { addGauges, clipLabels, MOST_PER_NAMESPACE, withinShare } from './gauges.ts';
export type { GaugeDefinition, Labels } from './gauges.ts';
export { startHealthServer } from './health-server.ts';
