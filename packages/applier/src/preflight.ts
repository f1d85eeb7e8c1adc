import {
  apiVersionOf,
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type GroupVersionKind,
} from '@olm-ts/api';
import { checkCrdUpgrade, checkCsv, crdOwnerOf } from '@olm-ts/installer';
import type { KubeClient } from '@olm-ts/kube';
import { pagesIn, readCrd } from './crd/access.ts';
import { planCrd, type CrdPlan } from './crd/apply-crd.ts';
import { createLocator, objectsOfKind, type Located } from './locate.ts';

/** Why an install must not start. */
export interface Refusal {
  readonly reason: string;
  /** Starts with upstream OLM's wording, where it has one. */
  readonly message: string;
  readonly remedy: string;
}

export interface Findings {
  readonly refusals: Refusal[];
  readonly warnings: string[];
}

export interface CheckOptions {
  readonly namespace: string;
  /** For upstream OLM, which neither keeps dropped fields nor migrates storage. */
  readonly crdsAsShipped?: boolean | undefined;
  readonly signal: AbortSignal;
}

export function describeRefusals(refusals: readonly Refusal[]): string {
  const messages = refusals.map(({ message }) => message.replace(/\.$/, ''));
  const shown =
    messages.length > 3 ? [...messages.slice(0, 3), `and ${messages.length - 3} more`] : messages;
  return [`${shown.join('; ')}.`, ...new Set(refusals.map(({ remedy }) => remedy))].join(' ');
}

function unserved({ object: { apiVersion, kind, metadata } }: Located): Refusal {
  const isOldCrd = kind === kinds.CustomResourceDefinition.kind;
  return {
    reason: isOldCrd ? 'RemovedCrdVersion' : 'MissingApi',
    message: `api-server resource not found installing ${kind} ${metadata.name}: GroupVersionKind ${apiVersion}, Kind=${kind} not found on the cluster`,
    remedy: isOldCrd
      ? 'Kubernetes 1.22 removed v1beta1 CRDs: use a bundle whose CRDs are apiextensions.k8s.io/v1.'
      : 'Install what provides that API first, or use a bundle that does without it or marks it optional.',
  };
}

function missingNativeApi(csv: ClusterServiceVersion, api: GroupVersionKind): Refusal {
  return {
    reason: 'MissingApi',
    message: `${csv.metadata.name} needs the API ${api.kind} (${apiVersionOf(api)}), which the cluster does not serve`,
    remedy: 'Install what provides that API first, or use a cluster that has it.',
  };
}

const USUAL_REMEDY = 'Choose a version of the operator that fits this cluster, or correct its CSV.';

async function checkCsvs(
  client: KubeClient,
  located: readonly Located[],
  signal: AbortSignal,
): Promise<Refusal[]> {
  const locate = createLocator(client, located, signal);
  const { gitVersion: serverVersion } = await client.serverVersion({ signal });
  const refusals: Refusal[] = [];
  for (const csv of objectsOfKind(located, kinds.ClusterServiceVersion)) {
    for (const { reason, message, remedy = USUAL_REMEDY } of checkCsv(csv, { serverVersion })) {
      refusals.push({ reason, message: `${csv.metadata.name}: ${message}`, remedy });
    }
    for (const api of csv.spec.nativeAPIs ?? []) {
      if (!(await locate(apiVersionOf(api), api.kind)).type)
        refusals.push(missingNativeApi(csv, api));
    }
  }
  return refusals;
}

export interface CrdCheck extends Findings {
  readonly live: CustomResourceDefinition | undefined;
  /** What OLM would do, unless the CRD is written as it is shipped. */
  readonly plan?: CrdPlan;
}

/** What installing one of a CSV's CRDs would do to the cluster. */
export async function checkCrd(
  client: KubeClient,
  next: CustomResourceDefinition,
  csv: ClusterServiceVersion | undefined,
  { namespace, crdsAsShipped, signal }: CheckOptions,
): Promise<CrdCheck> {
  const access = { client, signal };
  const { name } = next.metadata;
  if (!crdsAsShipped) {
    const plan = await planCrd(access, next, csv && crdOwnerOf(csv, name, namespace));
    return { live: plan.live, plan, refusals: [...plan.refusals], warnings: [...plan.warnings] };
  }
  const live = await readCrd(access, name);
  if (!live) return { live, refusals: [], warnings: [] };
  const listResources = (version: string) => pagesIn(access, live, version);
  const problems = await checkCrdUpgrade({ live, next, listResources, keepFields: true });
  const refusals = problems.map(({ message, remedy }) => ({
    reason: 'UnsafeCrdChange',
    message,
    remedy,
  }));
  return { live, refusals, warnings: [] };
}

/** Checks, by reading alone, that the cluster can take an install and would lose nothing by it. */
export async function checkCluster(
  client: KubeClient,
  located: readonly Located[],
  options: CheckOptions,
): Promise<Findings> {
  const refusals = located.filter(({ type, optional }) => !type && !optional).map(unserved);
  const warnings: string[] = [];
  refusals.push(...(await checkCsvs(client, located, options.signal)));
  const csvs = objectsOfKind(located, kinds.ClusterServiceVersion);
  for (const each of located) {
    for (const crd of objectsOfKind([each], kinds.CustomResourceDefinition)) {
      const csv = csvs.find(({ metadata }) => metadata.name === each.resolving);
      const found = await checkCrd(client, crd, csv, options);
      refusals.push(...found.refusals);
      warnings.push(...found.warnings);
    }
  }
  return { refusals, warnings };
}
