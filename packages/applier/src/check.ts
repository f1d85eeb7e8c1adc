import {
  apiVersionOf,
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
} from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import { checkCrdUpgrade, checkCsv, isAddOn } from '@olm-ts/installer';
import { crdOwnerOf, type Refusal } from '@olm-ts/installer/crd';
import { ApiError, isForbidden, OwnedByAnotherError, type KubeClient } from '@olm-ts/kube';
import { pagesIn, readCrd } from './crd/access.ts';
import { planCrd, type CrdPlan } from './crd/apply-crd.ts';
import { asCrd, createLocator, locateAll } from './locate.ts';
import type { Access, ObjectSet, Owner, PlannedObject } from './objects.ts';

/** Each check holds a live CRD and a page of its objects. */
const CRD_CHECKS_AT_ONCE = 4;

/** What a check found. Warnings stop nothing. */
export interface Findings {
  readonly refusals: Refusal[];
  readonly warnings: string[];
}

/** How to check. */
export interface CheckOptions {
  /** For upstream OLM, which neither keeps dropped fields nor migrates storage. */
  readonly crdsAsShipped?: boolean | undefined;
  /** For upstream OLM, which does not skip the monitoring and console objects that have no API. */
  readonly requiresAddOns?: boolean | undefined;
  readonly signal: AbortSignal;
}

/** The first few refusals and every remedy, as one message. */
export function describeRefusals(refusals: readonly Refusal[]): string {
  const messages = refusals.map(({ message }) => message.replace(/\.$/, ''));
  const shown =
    messages.length > 3 ? [...messages.slice(0, 3), `and ${messages.length - 3} more`] : messages;
  return [`${shown.join('; ')}.`, ...new Set(refusals.map(({ remedy }) => remedy))].join(' ');
}

/** A set of objects was refused before its first write. */
export class RefusedError extends Error {
  override readonly name = 'RefusedError';
  readonly retry: 'backoff' | 'slowly';

  constructor(refusals: readonly Refusal[]) {
    super(describeRefusals(refusals));
    // A missing API may be on its way with another install.
    this.retry = refusals.every(({ reason }) => reason === 'MissingApi') ? 'backoff' : 'slowly';
  }
}

/** A write that a rehearsal had refused, as a refusal. Any other failure is thrown. */
export function refusalOf(error: Error): Refusal {
  if (!(error instanceof ApiError || error instanceof OwnedByAnotherError)) throw error;
  const { message } = error;
  return isForbidden(error)
    ? { reason: 'PermissionDenied', message, remedy: 'Use an account that has those rights.' }
    : { reason: 'ObjectRefused', message, remedy: 'Nothing was changed.' };
}

function unserved({ object: { apiVersion, kind, metadata } }: PlannedObject): Refusal {
  const isOldCrd = kind === kinds.CustomResourceDefinition.kind;
  return {
    reason: isOldCrd ? 'RemovedCrdVersion' : 'MissingApi',
    message: `api-server resource not found installing ${kind} ${metadata.name}: GroupVersionKind ${apiVersion}, Kind=${kind} not found on the cluster`,
    remedy: isOldCrd
      ? 'Kubernetes 1.22 removed v1beta1 CRDs: use a bundle whose CRDs are apiextensions.k8s.io/v1.'
      : 'Install what provides that API first, or use a bundle that does without it or marks it optional.',
  };
}

const USUAL_REMEDY = 'Choose a version of the operator that fits this cluster, or correct its CSV.';

async function checkOwners(access: Access, { owners, objects }: ObjectSet): Promise<Refusal[]> {
  const { client, signal } = access;
  const locate = createLocator(access, objects);
  const needsVersion = owners.some(({ csv }) => csv.spec.minKubeVersion);
  const version = needsVersion ? await client.serverVersion({ signal }) : undefined;
  const serverVersion = version?.gitVersion;
  const refusals: Refusal[] = [];
  for (const { csv } of owners) {
    for (const { reason, message, remedy = USUAL_REMEDY } of checkCsv(csv, { serverVersion })) {
      refusals.push({ reason, message: `${csv.metadata.name}: ${message}`, remedy });
    }
    for (const api of csv.spec.nativeAPIs ?? []) {
      const apiVersion = apiVersionOf(api);
      if ((await locate({ apiVersion, kind: api.kind })).type) continue;
      const message = `${csv.metadata.name} needs the API ${api.kind} (${apiVersion}), which the cluster does not serve`;
      const remedy = 'Install what provides that API first, or use a cluster that has it.';
      refusals.push({ reason: 'MissingApi', message, remedy });
    }
  }
  return refusals;
}

interface CrdCheck extends Findings {
  readonly live: CustomResourceDefinition | undefined;
  /** What OLM would do, unless the CRD is written as it is shipped. */
  readonly plan?: CrdPlan;
}

/** What installing one of a CSV's CRDs would do to the cluster. */
export async function checkCrd(
  client: KubeClient,
  next: CustomResourceDefinition,
  csv: ClusterServiceVersion | undefined,
  {
    namespace,
    crdsAsShipped,
    toleratesMisfits,
    signal,
  }: CheckOptions & Pick<Owner, 'namespace' | 'toleratesMisfits'>,
): Promise<CrdCheck> {
  const access = { client, signal };
  const { name } = next.metadata;
  if (!crdsAsShipped) {
    const plan = await planCrd(
      access,
      next,
      csv && { ...crdOwnerOf(csv, name, namespace), toleratesMisfits },
    );
    return { live: plan.live, plan, refusals: [...plan.refusals], warnings: [...plan.warnings] };
  }
  const live = await readCrd(access, name);
  if (!live) return { live, refusals: [], warnings: [] };
  const listResources = (version: string) => pagesIn(access, live, version);
  const problems = await checkCrdUpgrade({ live, next, listResources, keepFields: true });
  const reason = 'UnsafeCrdChange';
  const refusals = problems.map(({ message, remedy }) => ({ reason, message, remedy }));
  return { live, refusals, warnings: [] };
}

/** Checks, by reading alone, that the cluster can take an install and would lose nothing by it. */
export async function checkObjects(
  client: KubeClient,
  set: ObjectSet,
  options: CheckOptions,
): Promise<Findings> {
  const { namespace, objects } = set;
  const access = { client, signal: options.signal };
  const located = await locateAll(access, objects);
  const maySkip = ({ object, optional }: PlannedObject) =>
    optional || (isAddOn(object) && !options.requiresAddOns);
  const refusals = located.filter((each) => !each.type && !maySkip(each)).map(unserved);
  const warnings: string[] = [];
  refusals.push(...(await checkOwners(access, set)));
  const unchecked = objects.flatMap(({ object, owner }) => {
    const crd = asCrd(object);
    return crd ? { ...owner, crd } : [];
  });
  while (unchecked.length > 0) {
    const checks = unchecked
      .splice(0, CRD_CHECKS_AT_ONCE)
      .map(({ crd, csv, toleratesMisfits }) =>
        checkCrd(client, crd, csv, { ...options, namespace, toleratesMisfits }),
      );
    await together(checks);
    for (const found of await Promise.all(checks)) {
      refusals.push(...found.refusals);
      warnings.push(...found.warnings);
    }
  }
  return { refusals, warnings };
}
