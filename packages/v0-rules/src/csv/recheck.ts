import { kinds, ownedApiServicesOf, type ClusterServiceVersion, type CsvStatus } from '@olm-ts/api';
import type { Assessment } from './assess.ts';
import { installDeadline } from './next-phase.ts';
import { isMet } from './requirements.ts';

/** Discovery and the server's version cannot be watched. */
const DISCOVERY_INTERVAL_MS = 5000;
const WATCHED: string[] = [kinds.CustomResourceDefinition.kind, kinds.ServiceAccount.kind];

/** When a CSV may move although nothing that can be watched has changed. */
export function recheckAt(
  csv: ClusterServiceVersion,
  status: CsvStatus,
  assessment: Assessment,
): Date | undefined {
  const { now, health, rotateAt, requirements } = assessment;
  const unavailable = health.state === 'unavailable';
  const awaitsDiscovery =
    requirements.some((each) => !isMet(each) && !WATCHED.includes(each.kind)) ||
    (unavailable && ownedApiServicesOf(csv).length > 0);
  const times = [
    rotateAt,
    status.phase === 'Installing' ? installDeadline(status, assessment) : undefined,
    awaitsDiscovery ? new Date(now.getTime() + DISCOVERY_INTERVAL_MS) : undefined,
  ].flatMap((time) => (time && time > now ? time.getTime() : []));
  return times.length > 0 ? new Date(Math.min(...times)) : undefined;
}
