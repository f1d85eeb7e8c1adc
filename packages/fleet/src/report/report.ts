import { kinds, timestamp, v1Kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import type { CacheOptions } from '@olm-ts/catalog';
import type { RbacView } from '@olm-ts/installer';
import { ignoring, isNotFound, toError, type KubeClient } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import {
  detectOlm,
  readSnapshot,
  runClusterTask,
  servedOffers,
  unlessHidden,
  type ClusterOptions,
  type ClusterTask,
} from '@olm-ts/run-bundle/cluster';
import { RunError } from '@olm-ts/run-bundle/inspect';
import pLimit from 'p-limit';
import { minorOf } from './breakages.ts';
import { createCatalogs } from './catalogs.ts';
import { FINDING_TYPES, type ClusterReport, type Finding, type Report } from './findings.ts';
import { upgradeFindings } from './kubernetes-upgrade.ts';
import { privilegeFindings } from './privileges.ts';
import { subjectOfExtension, subjectsOfV0, type Subject } from './subjects.ts';
import { versionFindings } from './versions.ts';

export interface ReportOptions extends Omit<ClusterOptions, 'client' | 'namespace'> {
  /** By the name to show. Each client is closed when its cluster has been read. */
  readonly clusters: ReadonlyMap<string, () => Promise<KubeClient>>;
  /** A version such as `1.35`. The report then says what an upgrade to it would break. */
  readonly kubernetes?: string | undefined;
  /** For the catalogs and bundles that have to be read from this machine. */
  readonly pull?: (PullOptions & CacheOptions) | undefined;
}

const CLUSTERS_AT_ONCE = 4;
const OPERATORS_AT_ONCE = 8;

/** Reads the operators of each cluster, under any OLM. One that cannot be read stops no other. */
export async function report(options: ReportOptions): Promise<Report> {
  const { kubernetes: upgradeTo } = options;
  if (upgradeTo !== undefined && !/^v?1\.\d{1,3}(\.\d{1,3})?$/.test(upgradeTo))
    throw new RunError(
      'INVALID_OPTION',
      `"${upgradeTo}" is no Kubernetes version. Write it as 1.35 or 1.35.2.`,
    );
  const clusters = await pLimit(CLUSTERS_AT_ONCE).map(options.clusters, async ([name, connect]) => {
    let client: KubeClient | undefined;
    try {
      client = await connect();
      return await runClusterTask({ ...options, client }, (task) => read(task, name, options));
    } catch (error) {
      options.signal?.throwIfAborted();
      return { name, error: toError(error).message, operators: [] };
    } finally {
      client?.close();
    }
  });
  return { time: timestamp(new Date()), upgradeTo, clusters };
}

async function readRbac({ client, signal }: ClusterTask): Promise<RbacView> {
  const [bindings, roles] = await Promise.all([
    client.list(kinds.ClusterRoleBinding, { pageSize: 500, signal }),
    client.list(kinds.ClusterRole, { pageSize: 500, signal }),
  ]);
  const rules = new Map(roles.map((role) => [role.metadata.name, role.rules]));
  return { bindings: () => bindings, rules: (name) => rules.get(name) };
}

async function read(task: ClusterTask, name: string, options: ReportOptions) {
  const { client, signal } = task;
  task.step(`Reading ${name}`);
  const ifServed = async <T extends KubeObject>(type: ResourceType<T>) =>
    (await client.list(type, { signal }).catch(ignoring(isNotFound))) ?? [];
  const [{ gitVersion }, olm, snapshot, extensions, clusterCatalogs, rbac, served] =
    await Promise.all([
      client.serverVersion({ signal }),
      detectOlm(task),
      readSnapshot(task, undefined),
      ifServed(v1Kinds.ClusterExtension),
      ifServed(v1Kinds.ClusterCatalog),
      readRbac(task).catch(unlessHidden),
      servedOffers(task),
    ]);
  const subjects = [
    ...subjectsOfV0(snapshot),
    ...extensions.map((each) => subjectOfExtension(each, clusterCatalogs, snapshot.deployments)),
  ];

  const pull = { ...options.pull, signal };
  const catalogs = createCatalogs(task, served, pull);
  const to = minorOf(options.kubernetes);
  const upgrade = to !== undefined && {
    ...{ from: minorOf(gitVersion) ?? 0, to, catalogs, pull },
    gitVersion: `${options.kubernetes}.0`,
  };
  async function judge(subject: Subject) {
    const findings = [
      ...subject.findings,
      ...versionFindings(subject, await catalogs.offersFor(subject)),
      ...privilegeFindings(subject, rbac),
      ...(upgrade ? await upgradeFindings(subject, upgrade) : []),
    ];
    const rank = ({ type }: Finding) => FINDING_TYPES.indexOf(type);
    findings.sort((a, b) => rank(a) - rank(b));
    const { kind, name, namespace, bundle, version } = subject;
    return { kind, name, namespace, package: subject.package, bundle, version, findings };
  }
  try {
    const operators = await pLimit(OPERATORS_AT_ONCE).map(subjects, judge);
    return { name, kubernetes: gitVersion, olm, operators } satisfies ClusterReport;
  } finally {
    await catalogs.close();
  }
}
