import { kinds, matchesSelector, type Deployment, type KubeObject, type Lease } from '@olm-ts/api';
import { isForbidden } from '@olm-ts/kube';
import { PART_OF } from '../olm/installation.ts';
import type { Connection } from './cluster-task.ts';

/** Who reconciles an install: this project's controller, upstream OLM, or the command itself. */
export type OlmKind = 'olm-ts' | 'upstream' | 'none';

export async function servesOlmApi({ client, signal }: Connection): Promise<boolean> {
  const { apiVersion, kind } = kinds.Subscription;
  return (await client.discover(apiVersion, kind, { signal })) !== undefined;
}

export function isOurs({ metadata }: KubeObject): boolean {
  return matchesSelector({ matchLabels: PART_OF }, metadata.labels);
}

/** The Deployments of our controller and of upstream's two, in any namespace. */
export function findControllers({ client, signal }: Connection): Promise<Deployment[]> {
  const labelSelector = 'app in (olm-operator,catalog-operator)';
  return client.list(kinds.Deployment, { labelSelector, signal });
}

export async function detectOlm(connection: Connection): Promise<OlmKind> {
  const { client, signal } = connection;
  if (!(await servesOlmApi(connection))) return 'none';
  try {
    const [deployments, leases, packageApi] = await Promise.all([
      findControllers(connection),
      client.list(kinds.Lease, { fieldSelector: 'metadata.name=olm-operator', signal }),
      client.get(kinds.APIService, { name: 'v1.packages.operators.coreos.com' }, { signal }),
    ]);
    return olmKindOf({ deployments, leases, hasPackageApi: packageApi !== undefined }, Date.now());
  } catch (error) {
    // A tenant cannot tell. Every OLM can read the catalog that is served for upstream.
    if (isForbidden(error)) return 'upstream';
    throw error;
  }
}

interface Signs {
  readonly deployments: readonly Deployment[];
  readonly leases: readonly Lease[];
  readonly hasPackageApi: boolean;
}

export function olmKindOf({ deployments, leases, hasPackageApi }: Signs, now: number): OlmKind {
  const isHeld = ({ spec }: Lease) =>
    Boolean(spec?.holderIdentity) &&
    Date.parse(spec?.renewTime ?? '') + (spec?.leaseDurationSeconds ?? 0) * 1000 > now;

  // Our controller stays passive while upstream's run.
  if (deployments.some((each) => !isOurs(each) && each.spec?.replicas !== 0)) return 'upstream';
  if (deployments.some(isOurs) || leases.some(isHeld)) return 'olm-ts';
  // A hosted control plane runs OLM out of sight, but still serves its package API.
  return deployments.length > 0 || hasPackageApi ? 'upstream' : 'none';
}
