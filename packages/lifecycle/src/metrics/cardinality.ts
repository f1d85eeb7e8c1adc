import type { KubeObject } from '@olm-ts/api';

/** How many objects of one kind in one namespace get series of their own. */
export const MOST_PER_NAMESPACE = 200;
/** No object's name is longer. */
const LONGEST_LABEL = 253;

export type Labels = Record<string, string>;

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
