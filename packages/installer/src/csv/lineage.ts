import type { ClusterServiceVersion } from '@olm-ts/api';
import { successionOf } from '@olm-ts/resolver';

/** A CSV's place among those of its namespace. */
export interface Lineage {
  /** The CSVs that it replaces, nearest first. */
  readonly ancestors: readonly ClusterServiceVersion[];
  /** The CSVs that replace it, nearest first. */
  readonly descendants: readonly ClusterServiceVersion[];
  readonly strangers: readonly ClusterServiceVersion[];
}

/** Where a CSV stands in the succession of its namespace. It need not be among `neighbours` yet. */
export function lineageOf(
  csv: ClusterServiceVersion,
  neighbours: readonly ClusterServiceVersion[],
): Lineage {
  const others = neighbours.filter(({ metadata }) => metadata.name !== csv.metadata.name);
  const chains = successionOf([csv, ...others]).filter((chain) => chain.includes(csv));
  const ancestors = chains[0]?.slice(chains[0].indexOf(csv) + 1) ?? [];
  const descendants = new Set(
    chains.flatMap((chain) => chain.slice(0, chain.indexOf(csv)).reverse()),
  );
  const strangers = others.filter((other) => !ancestors.includes(other) && !descendants.has(other));
  return { ancestors, descendants: [...descendants], strangers };
}
