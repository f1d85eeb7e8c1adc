import {
  keyOf,
  kinds,
  timestamp,
  type ClusterServiceVersion,
  type CsvStatus,
  type OperatorGroup,
} from '@olm-ts/api';
import { lineageOf } from '@olm-ts/installer';
import {
  assessCsv,
  installOf,
  configFor,
  isMet,
  isRunning,
  owesPodInputs,
  recheckAt,
  type Assessment,
} from '@olm-ts/v0-rules';
import { csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { installerClient } from '../runtime/scope.ts';
import { advanceCrds } from './advance-crds.ts';
import type { ClusterReader } from './cluster-reader.ts';
import type { CsvMemory } from './csv-memory.ts';
import { claimLegacyBindings } from './legacy-bindings.ts';
import { recordProgress } from './record-progress.ts';
import { runPhases, type Pass } from './run-phases.ts';

/** Timers cannot reach as far as a certificate's expiry. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

export interface CsvPorts {
  readonly runtime: Runtime;
  readonly reader: ClusterReader;
  /** See `Triggers.watchful`. */
  readonly watchful: Set<string>;
  readonly memory: CsvMemory;
}

/** Reconciles a CSV that has passed its group's gates. */
export async function advanceCsv(
  ports: CsvPorts,
  csv: ClusterServiceVersion,
  group: OperatorGroup,
) {
  const { runtime, reader, watchful, memory } = ports;
  const key = keyOf(csv.metadata);
  // From before it reads until its outcome is known, so that no change in between is missed.
  watchful.add(key);

  const proxy = await reader.proxy();
  let view = await reader.viewFor(csv);
  const { namespace } = csv.metadata;
  const lineage = lineageOf(csv, runtime.cache(csvCache).list(namespace));
  const config = configFor(csv, runtime.cache(subscriptionCache).list(namespace));
  const install = installOf(csv, lineage, { group, config, proxy });
  let assessment = assessCsv(install, view, new Date());

  if (awaitsItsPlan(runtime, csv, assessment)) return;
  const reliesOnOthers = lacksRights(assessment) && lineage.descendants.length === 0;
  if (reliesOnOthers) {
    view = await reader.withForeignRbac(view);
    assessment = assessCsv(install, view, new Date());
  }

  const client = installerClient(runtime, group);
  const pass = await runPhases(
    { client, install, memory, signal: runtime.signal },
    view,
    assessment,
  );
  const status = await recordProgress(runtime, csv, pass.path, observedFields(csv, pass));
  // The rights that the group's account lacks may come from anyone's binding.
  if (status.reason === 'InstallComponentFailedNoRetry') await reader.withForeignRbac(view);
  if (pass.retry) throw pass.retry;

  const waits = status.phase === 'Pending' || status.phase === 'Failed';
  if (!waits && !reliesOnOthers) watchful.delete(key);
  if (status.phase === 'Succeeded' && !runtime.settings.only && !memory.legacyBindingsClaimed) {
    await claimLegacyBindings(runtime, install);
    memory.legacyBindingsClaimed = true;
  }

  const requeueAfterMs = await advanceCrds(runtime, client, install, pass.assessment.components);
  if (requeueAfterMs) return { requeueAfterMs };
  const due = memory.repairsPausedUntil(new Date()) ?? recheckAt(csv, status, pass.assessment);
  return due && { requeueAfterMs: Math.min(due.getTime() - Date.now(), LONGEST_WAIT_MS) };
}

/**
 * A plan creates the CSV before its accounts and RBAC, which are not worth reporting as missing,
 * and before the settings that its pods read when they start.
 */
function awaitsItsPlan(
  runtime: Runtime,
  { metadata, status }: ClusterServiceVersion,
  { requirementsMet }: Assessment,
): boolean {
  if (status?.phase) return false;
  return runtime
    .cache(installPlanCache)
    .list(metadata.namespace)
    .filter(
      (plan) => isRunning(plan) && plan.spec.clusterServiceVersionNames.includes(metadata.name),
    )
    .some((plan) => !requirementsMet || owesPodInputs(plan, metadata.name));
}

function lacksRights({ requirements }: Assessment): boolean {
  return requirements.some((each) => each.kind === kinds.ServiceAccount.kind && !isMet(each));
}

function observedFields({ status }: ClusterServiceVersion, pass: Pass): CsvStatus {
  const { requirements, rotateAt, now } = pass.assessment;
  // Its successor takes its accounts and CRDs over, which is no news.
  const phase = pass.path.at(-1)?.phase ?? status?.phase;
  if (phase === 'Replacing' || phase === 'Deleting') return {};
  const isRenewed = rotateAt && rotateAt > new Date(status?.certsRotateAt ?? 0);
  return {
    requirementStatus: requirements.length > 0 ? requirements : undefined,
    ...(rotateAt && { certsRotateAt: timestamp(rotateAt) }),
    ...(isRenewed && { certsLastUpdated: timestamp(now) }),
  };
}
