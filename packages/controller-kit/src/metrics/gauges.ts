import type { KubeObject } from '@olm-ts/api';
import { Gauge, type Registry } from 'prom-client';

/** How many objects of one kind in one namespace get series of their own. */
export const MOST_PER_NAMESPACE = 200;
/** No object's name is longer. */
const LONGEST_LABEL = 253;

/** A series' labels. */
export type Labels = Record<string, string>;

/** Cuts each value to the length of a name, since tenants write some of them. */
export function clipLabels(labels: Labels): Labels {
  return Object.fromEntries(
    Object.entries(labels).map(([name, value]) => [name, value.slice(0, LONGEST_LABEL)]),
  );
}

/** Each namespace's share of `objects`. The unhealthy come first, so that their alerts still fire. */
export function withinShare<T extends KubeObject>(
  objects: readonly T[],
  isHealthy: (object: T) => boolean,
): T[] {
  const counts = new Map<string | undefined, number>();
  return objects
    .toSorted((a, b) => Number(isHealthy(a)) - Number(isHealthy(b)))
    .filter(({ metadata: { namespace } }) => {
      const count = (counts.get(namespace) ?? 0) + 1;
      counts.set(namespace, count);
      return count <= MOST_PER_NAMESPACE;
    });
}

type Series = readonly [labels: Labels, value: number];

/** A gauge with one value, or one for each set of labels. */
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
