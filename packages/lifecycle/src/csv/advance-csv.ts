import { keyOf, timestamp, type ClusterServiceVersion, type OperatorGroup } from '@olm-ts/api';
import {
  advanceCrds,
  claimLegacyBindings,
  renewCertificates,
  type ComponentMemory,
} from '@olm-ts/applier';
import { WHILE_OVER_SHARE, writeStatus } from '@olm-ts/controller-kit';
import { lineageOf } from '@olm-ts/installer';
import {
  assessCsv,
  awaitsItsPlan,
  awaitsOnlyCrds,
  configFor,
  installOf,
  needsForeignRbac,
  recheckAt,
  rewordingDelayMs,
} from '@olm-ts/v0-rules';
import { csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { installerClient } from '../runtime/scope.ts';
import type { ClusterReader } from './cluster-reader.ts';
import { recordProgress, runPhases } from './run-phases.ts';
import type { Waiting } from './watches.ts';

/** Timers cannot reach as far as a certificate's expiry. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

interface CsvPorts {
  readonly runtime: Runtime;
  readonly reader: ClusterReader;
  readonly waiting: Waiting;
  readonly memory: ComponentMemory;
}

/** Reconciles a CSV that has passed its group's gates. */
export async function advanceCsv(
  { runtime, reader, waiting, memory }: CsvPorts,
  csv: ClusterServiceVersion,
  group: OperatorGroup,
) {
  const key = keyOf(csv.metadata);
  // From before it reads until its outcome is known, so that no change in between is missed.
  waiting.set(key, waiting.get(key) ?? 'namespace');

  const proxy = await reader.proxy();
  let view = await reader.viewFor(csv);
  const { namespace } = csv.metadata;
  const lineage = lineageOf(csv, runtime.cache(csvCache).list(namespace));
  const config = configFor(csv, runtime.cache(subscriptionCache).list(namespace));
  const install = installOf(csv, lineage, { group, config, proxy });
  let assessment = assessCsv(install, view, new Date());

  if (awaitsItsPlan(csv, assessment, runtime.cache(installPlanCache).list(namespace))) return;
  /** Where what others gave it may be. Most need only an account, such as `default`. */
  let reliance: 'namespace' | 'cluster' | undefined;
  if (needsForeignRbac(assessment)) {
    waiting.set(key, 'cluster');
    const { account, rbac } = await reader.foreignRbac();
    reliance = needsForeignRbac(assessCsv(install, { ...view, account }, new Date()))
      ? 'cluster'
      : 'namespace';
    view = { ...view, account, rbac };
    assessment = assessCsv(install, view, new Date());
  }

  const writer = {
    client: installerClient(runtime, group),
    install,
    memory,
    signal: runtime.signal,
  };
  const pass = await runPhases(writer, view, assessment);
  const delayMs = rewordingDelayMs(csv.status ?? {}, pass.path, new Date());
  const status = await recordProgress(runtime, csv, delayMs ? [] : pass.path, pass.assessment);
  // A new phase brings one more pass, which sees what changed elsewhere during this one.
  const waits = status.phase === 'Pending' || status.phase === 'Failed';
  if (waits) waiting.set(key, awaitsOnlyCrds(status, pass.assessment) ? 'namespace' : 'cluster');
  // The rights that the group's account lacks may come from anyone's binding.
  if (status.reason === 'InstallComponentFailedNoRetry') await reader.foreignRbac();
  if (pass.retry) throw pass.retry;

  if (!waits && reliance) waiting.set(key, reliance);
  else if (!waits) waiting.delete(key);
  if (status.phase === 'Succeeded' && runtime.scope.collectsGarbage) {
    await claimLegacyBindings({ ...writer, client: runtime.client });
  }

  const { components } = pass.assessment;
  if (components && lineage.descendants.length === 0) {
    const waitedMs = Date.now() - Date.parse(csv.status?.lastTransitionTime ?? '');
    const requeueAfterMs = await advanceCrds(runtime, writer, { view, components, waitedMs });
    if (requeueAfterMs) return { requeueAfterMs };
  }
  if (delayMs) return { requeueAfterMs: delayMs };
  const due = memory.repairsPausedUntil(new Date()) ?? recheckAt(csv, status, pass.assessment);
  return due && { requeueAfterMs: Math.min(due.getTime() - Date.now(), LONGEST_WAIT_MS) };
}

/** All that is done for a CSV that is past a limit: its certificates must not expire meanwhile. */
export async function keepServing(
  { runtime, reader, memory }: CsvPorts,
  csv: ClusterServiceVersion,
  group: OperatorGroup,
) {
  const now = new Date();
  if (!csv.status?.certsRotateAt || new Date(csv.status.certsRotateAt) > now)
    return WHILE_OVER_SHARE;
  const lineage = lineageOf(csv, runtime.cache(csvCache).list(csv.metadata.namespace));
  const install = installOf(csv, lineage, { group });
  const writer = { ...runtime, client: installerClient(runtime, group), install, memory };
  const next =
    lineage.descendants.length === 0 &&
    (await renewCertificates(writer, await reader.viewFor(csv)));
  if (next) {
    const times = { certsRotateAt: timestamp(next), certsLastUpdated: timestamp(now) };
    await writeStatus(runtime, csv, { ...csv.status, ...times });
  }
  return WHILE_OVER_SHARE;
}
