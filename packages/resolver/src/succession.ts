import {
  ANNOTATIONS,
  compareText,
  groupBy,
  isRecord,
  LABELS,
  newestVersionFirst,
  parseJson,
  type ClusterServiceVersion,
  type Property,
} from '@olm-ts/api';
import { packageProperty } from './properties.ts';

/** The parts of a CSV that give it its place among the others. */
type Csv = Pick<ClusterServiceVersion, 'metadata' | 'status'> & {
  readonly spec: Pick<ClusterServiceVersion['spec'], 'version' | 'replaces'>;
};

/** How long a CSV may be Failed, or lack a requirement, before a later version may pass it. */
const PATIENCE_MS = 30_000;
/** An APIService is there only once another operator's pod is. */
const PATIENCE_FOR_API_SERVICE_MS = 5 * 60_000;
/** These are the namespace's fault, so no other version would fare better. */
const NOT_ITS_FAULT = [
  'NoOperatorGroup',
  'TooManyOperatorGroups',
  'NoTargetNamespaces',
  'InterOperatorGroupOwnerConflict',
];

/** The properties in a CSV's annotation. Undefined if the text does not hold any. */
export function parseProperties(text: string): Property[] | undefined {
  const isProperty = (item: unknown): item is Property =>
    isRecord(item) && typeof item.type === 'string';
  const parsed = parseJson(text);
  const list: unknown = isRecord(parsed) && (parsed.properties ?? []);
  return Array.isArray(list) && list.every(isProperty) ? list : undefined;
}

/** Whether a CSV came from an InstallPlan, and not from a person. */
export function isPlanned({ metadata: { labels, annotations } }: Csv): boolean {
  return labels?.[LABELS.managed] === 'true' && annotations?.[ANNOTATIONS.properties] !== undefined;
}

/** Whether a CSV is on its way out, so that what it holds is free to take. */
export function isRetiring({ metadata, status }: Csv): boolean {
  const phase = status?.phase;
  return phase === 'Replacing' || phase === 'Deleting' || metadata.deletionTimestamp !== undefined;
}

/** Whether a CSV has Succeeded, now or earlier. */
export function hasRun({ status }: Csv): boolean {
  return [status, ...(status?.conditions ?? [])].some((each) => each?.phase === 'Succeeded');
}

/** Orders CSVs by `spec.version`, newest first. */
export function newestCsvFirst(a: Csv, b: Csv): number {
  return newestVersionFirst(a.spec.version ?? '', b.spec.version ?? '');
}

/**
 * The time, in epoch milliseconds, from which a CSV that stays as it is counts as broken. Undefined
 * while it runs, rolls out, or waits for something that every version would wait for.
 */
export function brokenFrom({ status }: Csv): number | undefined {
  const { phase, reason = '', lastTransitionTime = '', requirementStatus = [] } = status ?? {};
  const waits = phase === 'Failed' || (phase === 'Pending' && reason === 'RequirementsNotMet');
  if (!waits || NOT_ITS_FAULT.includes(reason)) return undefined;
  // Its rollout has had its time already.
  if (reason === 'InstallCheckFailed') return 0;
  const awaitsApi = requirementStatus.some(
    (each) => each.kind === 'APIService' && each.status === 'NotPresent',
  );
  const since = Date.parse(lastTransitionTime);
  return since ? since + (awaitsApi ? PATIENCE_FOR_API_SERVICE_MS : PATIENCE_MS) : undefined;
}

/** The package that a CSV's properties name. One that was applied by hand has none. */
export function packageOf({ metadata }: Csv): string | undefined {
  const properties = parseProperties(metadata.annotations?.[ANNOTATIONS.properties] ?? '');
  return packageProperty(properties ?? [])?.name;
}

/**
 * Decides which of one namespace's CSVs succeeds which. It returns a chain for each CSV that nothing
 * replaces: that CSV, then those that it is replacing, nearest first. No chain holds a cycle.
 *
 * `spec.replaces` decides. Of CSVs that name each other, the youngest leads. Planned CSVs of one
 * package always form one chain, even if a link was deleted or a backup brought an old one back.
 */
export function successionOf<T extends Csv>(csvs: readonly T[]): [T, ...T[]][] {
  const age = ({ metadata }: T) => `${metadata.creationTimestamp} ${metadata.name}`;
  const youngestFirst = csvs.toSorted((a, b) => compareText(age(b), age(a)));
  const named = new Map(csvs.map((csv) => [csv.metadata.name, csv]));
  const replaced = new Set(csvs.map(({ spec }) => spec.replaces));

  const chains: [T, ...T[]][] = [];
  const placed = new Set<T>();
  const unreplaced = youngestFirst.filter(({ metadata }) => !replaced.has(metadata.name));
  const chainFrom = (head: T) => {
    const chain = new Set([head]);
    for (const { spec } of chain) chain.add(named.get(spec.replaces ?? '') ?? head);
    return [...chain] as [T, ...T[]];
  };
  // What the unreplaced ones do not reach is a cycle, or hangs from one.
  const leadsCycle = (csv: T) => chainFrom(csv).at(-1)?.spec.replaces === csv.metadata.name;
  for (const head of [...unreplaced, ...youngestFirst.filter(leadsCycle)]) {
    if (placed.has(head)) continue;
    const chain = chainFrom(head);
    for (const csv of chain) placed.add(csv);
    chains.push(chain);
  }
  if (chains.length < 2) return chains;

  const byPackage = groupBy(chains, ([head]) => (isPlanned(head) && packageOf(head)) || head);
  return [...byPackage.values()].map((rivals) => {
    const members = rivals
      .sort(([a], [b]) => Number(isRetiring(a)) - Number(isRetiring(b)) || newestCsvFirst(a, b))
      .flat();
    // What several of them replace comes after them all.
    return members.filter((csv, index) => members.lastIndexOf(csv) === index) as [T, ...T[]];
  });
}
