import { Gauge, type Registry } from 'prom-client';
import { clipLabels, type Labels } from './cardinality.ts';

type Series = readonly [labels: Labels, value: number];

export interface GaugeDefinition {
  readonly name: string;
  readonly help: string;
  readonly labelNames?: readonly string[];
  readonly read: () => number | readonly Series[];
}

/** Gauges that are read afresh on each scrape, so no series outlives its object. */
export function addGauges(registry: Registry, definitions: readonly GaugeDefinition[]): void {
  for (const { read, ...definition } of definitions) {
    new Gauge({
      ...definition,
      registers: [registry],
      collect() {
        const reading = read();
        this.reset();
        if (typeof reading === 'number') this.set(reading);
        else for (const [labels, value] of reading) this.set(clipLabels(labels), value);
      },
    });
  }
}
