import { findCondition, keyOf, kinds, type APIService, type Deployment } from '@olm-ts/api';
import { describeDiagnosis, diagnoseDeployment } from '@olm-ts/diagnosis';
import type { KubeClient } from '@olm-ts/kube';
import { LEASE_NAME } from '@olm-ts/lifecycle';
import { PACKAGE_API_SERVICE } from '@olm-ts/package-server/names';
import { runClusterTask, type Connection } from '../cluster/cluster-task.ts';
import { isOurs, findControllers } from '../cluster/detect-olm.ts';
import { readSnapshot } from '../cluster/snapshot.ts';
import type { TaskOptions } from '../task.ts';
import { VERSION_LABEL } from './installation.ts';

export interface ControllerStatus {
  readonly implementation: 'olm-ts' | 'upstream';
  readonly namespace: string;
  readonly name: string;
  readonly version: string | undefined;
  readonly image: string | undefined;
  readonly replicas: number;
  readonly readyReplicas: number;
  /** Why it has not rolled out, and the way out. */
  readonly problem: string | undefined;
}

export interface OlmStatus {
  /** A controller has pods, and all have rolled out. The package API and catalogs do not count. */
  readonly ready: boolean;
  readonly controllers: readonly ControllerStatus[];
  /** The pod that holds our controller's Lease. */
  readonly leader: string | undefined;
  /** `Available`, or why it is not. */
  readonly packageApi: string;
  readonly catalogs: readonly { name: string; state: string; message: string | undefined }[];
}

/** Reports on whichever OLM the cluster has. */
export function olmStatus(client: KubeClient, options: TaskOptions = {}): Promise<OlmStatus> {
  return runClusterTask({ ...options, client }, async (task) => {
    const { signal } = task;
    task.step('Reading the cluster');
    const [deployments, packageApi, { catalogSources }] = await Promise.all([
      findControllers(task),
      client.get(kinds.APIService, { name: PACKAGE_API_SERVICE }, { signal }),
      readSnapshot(task, undefined, ['catalogSources']),
    ]);
    const controllers = await Promise.all(deployments.map((each) => controllerStatus(task, each)));
    const namespace = deployments.find(isOurs)?.metadata.namespace;
    const lease = namespace
      ? await client.get(kinds.Lease, { namespace, name: LEASE_NAME }, { signal })
      : undefined;
    return {
      ready:
        controllers.some(({ readyReplicas }) => readyReplicas > 0) &&
        controllers.every(({ problem }) => !problem),
      controllers,
      leader: lease?.spec?.holderIdentity?.split('_')[0],
      packageApi: describePackageApi(packageApi),
      catalogs: catalogSources.map(({ metadata, status }) => ({
        name: keyOf(metadata),
        state: status?.connectionState?.lastObservedState ?? 'UNKNOWN',
        message: status?.message,
      })),
    };
  });
}

async function controllerStatus(
  task: Connection,
  deployment: Deployment,
): Promise<ControllerStatus> {
  const { namespace, name, labels } = deployment.metadata;
  const workloads = await readSnapshot(task, namespace, ['pods', 'events']);
  const diagnosis = diagnoseDeployment('rollout', deployment, workloads);
  return {
    implementation: isOurs(deployment) ? 'olm-ts' : 'upstream',
    namespace,
    name,
    version: labels?.[VERSION_LABEL],
    image: deployment.spec?.template.spec?.containers[0]?.image,
    replicas: deployment.spec?.replicas ?? 1,
    readyReplicas: deployment.status?.readyReplicas ?? 0,
    problem: diagnosis && describeDiagnosis(diagnosis),
  };
}

function describePackageApi(service: APIService | undefined): string {
  if (!service) return 'Not registered';
  const available = findCondition(service.status?.conditions, 'Available');
  return available?.status === 'True'
    ? 'Available'
    : `Unavailable: ${available?.message ?? 'not checked yet'}`;
}
