import { kinds, type Namespace, type ResourceType } from '@olm-ts/api';
import { describeRefusals, mayDo } from '@olm-ts/applier';
import type { Bundle } from '@olm-ts/bundle';
import { isForbidden } from '@olm-ts/kube';
import { preflight } from '@olm-ts/lifecycle';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import type { OlmKind } from '../cluster/detect-olm.ts';
import { RunError } from '../errors.ts';

/** Of the namespaces, those that have to be created. One that the user may not read counts as there. */
export async function missingNamespaces(
  { client, signal }: ClusterTask,
  names: readonly string[],
  mayCreate: boolean,
): Promise<string[]> {
  const missing: string[] = [];
  for (const name of new Set(names)) {
    const found = await client
      .get(kinds.Namespace, { name }, { signal })
      .catch((error: unknown): Pick<Namespace, 'metadata'> => {
        if (isForbidden(error)) return { metadata: { name } };
        throw error;
      });
    if (found?.metadata.deletionTimestamp) {
      const remedy = 'Wait until it is gone, or use another namespace.';
      throw new RunError('NAMESPACE_NOT_FOUND', `Namespace ${name} is being deleted. ${remedy}`);
    }
    if (!found) missing.push(name);
  }
  if (missing.length === 0 || mayCreate) return missing;
  throw new RunError(
    'NAMESPACE_NOT_FOUND',
    `Namespace ${missing.join(', ')} does not exist. Create it, or add --create-namespace.`,
  );
}

/** With no OLM, the user's own credentials grant the operator whatever it asks for. */
export const EVERYTHING = { group: '*', plural: '*', namespaced: false };

/** Refuses a user who could make only some of the run's writes. */
export async function checkRights(
  task: ClusterTask,
  namespace: string,
  types: readonly Pick<ResourceType, 'group' | 'plural' | 'namespaced'>[],
): Promise<void> {
  const allowed = ({ group, plural, namespaced }: (typeof types)[number], verb: string) =>
    mayDo(task, { group, resource: plural, verb, namespace: namespaced ? namespace : '' });
  const verdicts = await Promise.all(
    types.map(async (type) => {
      // Plans are only approved. All else is applied, which takes both verbs.
      const verbs = type === kinds.InstallPlan ? ['patch'] : ['create', 'patch'];
      return (await Promise.all(verbs.map((verb) => allowed(type, verb)))).every(Boolean);
    }),
  );
  const denied = types.filter((_, index) => !verdicts[index]);
  if (denied.length === 0) return;
  throw new RunError(
    'PERMISSION_DENIED',
    denied.includes(EVERYTHING)
      ? 'The cluster has no OLM, and installing without one takes cluster-admin rights, which you ' +
          'lack. Use an administrator\'s credentials, or have one run "olm-run olm install".'
      : `You may not write ${denied.map(({ plural }) => plural).join(', ')} in namespace ` +
          `${namespace}. Ask for the verbs create and patch on them, or use other credentials.`,
  );
}

/** Makes an InstallPlan's own checks early. What the user may not see or try is left to OLM. */
export async function checkInstallable(
  task: ClusterTask,
  olm: OlmKind,
  check: { bundles: readonly Bundle[]; namespace: string; rehearse: boolean },
): Promise<void> {
  const olmInstalls = olm !== 'none';
  const findings = await preflight(task.client, {
    ...check,
    crdsAsShipped: olm === 'upstream',
    requiresAddOns: olm === 'upstream',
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
