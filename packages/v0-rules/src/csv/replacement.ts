import type { ClusterServiceVersion } from '@olm-ts/api';
import { lineageOf, type Lineage } from '@olm-ts/installer';

/** A new `spec.replaces` for a CSV that exists. */
export interface Relink {
  readonly csv: ClusterServiceVersion;
  readonly replaces: string | undefined;
}

/** What it takes for a plan's CSV to succeed the one that its `spec.replaces` names. */
export interface TakeOver {
  /** Its place once it has. */
  readonly lineage: Lineage;
  /** To write before anything else. It changes nobody's place, and keeps a cycle from forming. */
  readonly unlink: readonly Relink[];
  /** To write last, if the CSV exists and is itself being replaced. This one write turns the chain. */
  readonly promote?: Relink | undefined;
  /** The CSV that has taken the place meanwhile. */
  readonly rival?: ClusterServiceVersion | undefined;
}

/** Undefined if there is nothing to take over, or `incoming` has its place already. */
export function planTakeOver(
  incoming: ClusterServiceVersion,
  csvs: readonly ClusterServiceVersion[],
): TakeOver | undefined {
  const { name } = incoming.metadata;
  const live = csvs.find(({ metadata }) => metadata.name === name);
  const outgoing = csvs.find(({ metadata }) => metadata.name === incoming.spec.replaces);
  if (!outgoing || outgoing === live) return undefined;
  const { ancestors, descendants, strangers } = lineageOf(outgoing, csvs);
  if (live && descendants.includes(live)) return undefined;

  const chain = [outgoing, ...ancestors].filter((csv) => csv !== live);
  return {
    lineage: { ancestors: chain, descendants: [], strangers: strangers.filter((c) => c !== live) },
    unlink: chain.flatMap((csv, index) =>
      csv.spec.replaces === name ? { csv, replaces: chain[index + 1]?.metadata.name } : [],
    ),
    promote: live && { csv: live, replaces: outgoing.metadata.name },
    rival: descendants[0],
  };
}
