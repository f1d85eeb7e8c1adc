import { describeRefusals } from '@olm-ts/applier';
import type { Bundle } from '@olm-ts/bundle';
import { isForbidden } from '@olm-ts/kube';
import { preflight } from '@olm-ts/lifecycle';
import type { Home } from '../cluster/home.ts';
import type { ClusterTask } from '../cluster/writes.ts';
import { RunError } from '../errors.ts';

interface Check {
  readonly bundles: readonly Bundle[];
  readonly namespace: string;
  readonly home: Home;
  readonly rehearse: boolean;
}

/** Makes an InstallPlan's own checks early. What the user may not see or try is left to OLM. */
export async function checkInstallable(
  task: ClusterTask,
  { home, ...check }: Check,
): Promise<void> {
  const olmInstalls = home !== 'none';
  const findings = await preflight(task.client, {
    ...check,
    crdsAsShipped: home === 'upstream',
    signal: task.signal,
  }).catch((error: unknown) => {
    if (olmInstalls && isForbidden(error)) return { refusals: [], warnings: [] };
    throw error;
  });
  findings.warnings.forEach(task.warn);
  const refusals = findings.refusals.filter(
    ({ reason }) => !olmInstalls || reason !== 'PermissionDenied',
  );
  const [first] = refusals;
  if (!first) return;

  const name = check.bundles[0]?.csv.metadata.name ?? '';
  throw new RunError('REFUSED', `Cannot install ${name}: ${describeRefusals(refusals)}`, {
    stage: 'requirements',
    reason: first.reason,
    object: { kind: 'ClusterServiceVersion', name, namespace: check.namespace },
    cause: first.message,
    remedy: first.remedy,
    certain: true,
  });
}
