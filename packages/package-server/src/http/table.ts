import type { Listing } from '../packages/package-index.ts';
import { streamedReply, type Reply } from './reply.ts';

const COLUMNS = [
  { name: 'Name', format: 'name', description: 'The name of the package.' },
  { name: 'Catalog', format: '', description: 'The display name of its CatalogSource.' },
  { name: 'Age', format: '', description: 'The age of its CatalogSource.' },
].map((column) => ({ ...column, type: 'string', priority: 0 }));

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
const { m, h, d, y } = SECONDS;
type Unit = keyof typeof SECONDS;
/** Below each age, the units in which kubectl shows it. */
// prettier-ignore
const AGE_UNITS: [below: number, Unit, Unit?][] = [
  [2 * m, 's'], [10 * m, 'm', 's'], [3 * h, 'm'], [8 * h, 'h', 'm'],
  [2 * d, 'h'], [8 * d, 'd', 'h'], [2 * y, 'd'], [8 * y, 'y', 'd'],
];

/** Whether the caller's first choice is a table, as kubectl's is. */
export function wantsTable(accept = ''): boolean {
  const [choice = ''] = accept.split(',').filter((type) => type.includes('application/json'));
  return /;\s*as=Table\b/.test(choice) && /;\s*v=v1\b/.test(choice);
}

export function tableReply(
  listings: Iterable<Listing> | AsyncIterable<Listing>,
  includeObject: string | null,
): Reply {
  const apiVersion = 'meta.k8s.io/v1';
  const objectOf = (listing: Listing) => {
    if (includeObject === 'Object') return listing.manifest();
    if (includeObject === 'None') return undefined;
    return { apiVersion, kind: 'PartialObjectMetadata', metadata: listing.metadata };
  };
  const table = { apiVersion, kind: 'Table', columnDefinitions: COLUMNS };
  return streamedReply(table, 'rows', listings, async (listing) => {
    const { name, creationTimestamp } = listing.metadata;
    const age = creationTimestamp
      ? formatAge(Date.now() - Date.parse(creationTimestamp))
      : '<unknown>';
    const cells = [name, listing.source.spec.displayName ?? '', age];
    return [Buffer.from(JSON.stringify({ cells, object: await objectOf(listing) }))];
  });
}

export function formatAge(ms: number): string {
  const seconds = Math.max(ms / 1000, 0);
  const [, unit = 'y', finer] = AGE_UNITS.find(([below]) => seconds < below) ?? [];
  const rest = finer && Math.floor((seconds % SECONDS[unit]) / SECONDS[finer]);
  return `${Math.floor(seconds / SECONDS[unit])}${unit}${rest ? `${rest}${finer}` : ''}`;
}
