import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import {
  kinds,
  LABELS,
  timestamp,
  v1Kinds,
  type KubeObject,
  type Pod,
  type ResourceType,
} from '@olm-ts/api';
import { ApiError, isNotFound, type ListOptions } from '@olm-ts/kube';
import {
  detectOlm,
  explainIn,
  runClusterTask,
  type ClusterOptions,
  type ClusterTask,
} from '@olm-ts/run-bundle/cluster';
import { pack } from 'tar-stream';
import { createRedactor } from './redact.ts';

export interface GatherOptions extends Omit<ClusterOptions, 'namespace'> {
  /** Where to write the archive. A file that exists is never overwritten. */
  readonly file: string;
}

export interface Gathered {
  readonly file: string;
  readonly bytes: number;
  /** How many objects there are of each kind. */
  readonly objects: Readonly<Record<string, number>>;
  /** What the cluster would not give, and why. */
  readonly missing: readonly string[];
}

const OLM_PODS = [
  'app in (olm-operator,catalog-operator,packageserver)',
  'control-plane in (catalogd-controller-manager,operator-controller-controller-manager)',
];
const LOG_LINES = 10_000;

/**
 * Writes one archive about a cluster's OLM and operators. It reads no Secret, no ConfigMap, no custom
 * resource of an operator's, and no log but OLM's own.
 */
export function gather(options: GatherOptions): Promise<Gathered> {
  return runClusterTask(options, async (task) => {
    const { client, signal } = task;
    const redactor = createRedactor();
    const missing: string[] = [];
    const lists = new Map<string, KubeObject[]>();
    const orNote = (what: string) => (error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      if (!isNotFound(error)) missing.push(`${what}: ${error.message}`);
      return undefined;
    };
    async function collect<T extends KubeObject>(type: ResourceType<T>, scopes: ListOptions[]) {
      const reads = scopes.map((scope) =>
        client.list(type, { ...scope, signal }).catch(orNote(type.plural)),
      );
      const objects = (await Promise.all(reads)).flatMap((list = []) => list.map(redactor.object));
      lists.set(type.plural, objects);
      return objects;
    }
    const all = <T extends KubeObject>(type: ResourceType<T>, scope: ListOptions = {}) =>
      collect(type, [scope]);

    task.step("Reading OLM's objects");
    const [version, olm, olmPods, csvs, subscriptions, operatorGroups, catalogSources, plans, v1] =
      await Promise.all([
        client.serverVersion({ signal }),
        detectOlm(task),
        collect(
          kinds.Pod,
          OLM_PODS.map((labelSelector) => ({ labelSelector })),
        ),
        all(kinds.ClusterServiceVersion, { labelSelector: `!${LABELS.copiedFrom}` }),
        all(kinds.Subscription),
        all(kinds.OperatorGroup),
        all(kinds.CatalogSource),
        all(kinds.InstallPlan),
        all(v1Kinds.ClusterExtension),
        all(v1Kinds.ClusterCatalog),
        all(kinds.OperatorCondition),
        all(kinds.OLMConfig),
        all(kinds.APIService),
        all(kinds.CustomResourceDefinition, { metadataOnly: true }),
      ]);

    const namespaces = new Set([
      ...[...olmPods, ...csvs, ...subscriptions, ...catalogSources].map(
        ({ metadata }) => metadata.namespace,
      ),
      ...v1.map(({ spec }) => spec.namespace),
    ]);
    task.step(`Reading the workloads and Events of their namespaces (${namespaces.size})`);
    const scopes = [...namespaces].map((namespace) => ({ namespace }));
    const [deployments, pods, events] = await Promise.all([
      collect(kinds.Deployment, scopes),
      collect(kinds.Pod, scopes),
      collect(kinds.Event, scopes),
      collect(kinds.Job, scopes),
    ]);
    task.step("Reading OLM's logs");
    const logs = await Promise.all(olmPods.flatMap((pod) => logsOf(task, pod, orNote)));

    const objects = Object.fromEntries([...lists].map(([plural, list]) => [plural, list.length]));
    const requests = { csvs, subscriptions, operatorGroups, catalogSources, installPlans: plans };
    // Strings are scrubbed one by one, so that the files stay valid JSON.
    const json = (value: unknown) =>
      JSON.stringify(
        value,
        (_, it: unknown) => (typeof it === 'string' ? redactor.text(it) : it),
        2,
      );
    const time = timestamp(new Date());
    const files: [string, string][] = [
      ['summary.json', json({ time, kubernetes: version.gitVersion, olm, objects, missing })],
      ['explain.json', json(explainIn({ ...requests, deployments, pods, events }))],
      ...[...lists].map(([plural, items]): [string, string] => [
        `objects/${plural}.json`,
        json({ apiVersion: 'v1', kind: 'List', items }),
      ]),
      ...logs.flat().map(({ name, text }): [string, string] => [name, redactor.text(text)]),
    ];
    const bytes = await writeArchive(options.file, files);
    return { file: options.file, bytes, objects, missing };
  });
}

function logsOf(
  { client, signal }: ClusterTask,
  { metadata: { namespace, name }, status }: Pod,
  orNote: (what: string) => (error: unknown) => undefined,
) {
  return (status?.containerStatuses ?? []).flatMap(({ name: container, restartCount }) =>
    [false, ...(restartCount > 0 ? [true] : [])].map(async (previous) => {
      const file = `logs/${namespace}/${name}/${container}${previous ? '.previous' : ''}.log`;
      const path = `/api/v1/namespaces/${namespace}/pods/${name}/log`;
      const query = { container, previous, tailLines: LOG_LINES };
      const text = await client
        .request<unknown>({ method: 'GET', path, query, signal })
        .catch(orNote(file));
      return typeof text === 'string' ? [{ name: file, text }] : [];
    }),
  );
}

async function writeArchive(file: string, files: readonly [string, string][]): Promise<number> {
  const archive = pack();
  for (const [name, text] of files) archive.entry({ name: `olm-gather/${name}` }, text);
  archive.finalize();
  const bytes = await buffer(archive.pipe(createGzip()));
  await writeFile(file, bytes, { flag: 'wx', mode: 0o600 }).catch((error: Error) => {
    throw new Error(`Cannot write ${file}: ${error.message}. Name another file.`);
  });
  return bytes.length;
}
