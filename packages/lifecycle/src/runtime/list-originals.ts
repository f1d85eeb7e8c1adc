import { kinds, MANAGED_SELECTOR, type ClusterServiceVersion, type KubeObject } from '@olm-ts/api';
import type { KubeClient, ListOptions, Page } from '@olm-ts/kube';
import pLimit from 'p-limit';

const CSV = kinds.ClusterServiceVersion;
/** With fewer CSVs and copies than this, an ordinary list is as quick. */
const MANY_CSVS = 300;
/** A request costs the server about as much as decoding this many copies. */
const CSVS_PER_REQUEST = 20;
const MAX_RESPONSE_BYTES = 32 * 2 ** 20;
const ATTEMPTS = 3;
const CHECKS_AT_ONCE = 8;

/**
 * Lists the CSVs that are not copies. To answer that from an old etcd, a server decodes every copy,
 * while its watch cache answers at once but may be behind. So that answer is used only if ordinary
 * lists agree with it in each namespace that has a CSV, an OperatorGroup or an operator's Deployment.
 * A CSV anywhere else has nothing that could be taken for left over, and the watch brings it.
 */
export async function* listOriginals(
  client: KubeClient,
  options: ListOptions,
): AsyncIterable<Page<ClusterServiceVersion>> {
  // Whatever is really wrong, the ordinary list meets too, and reports.
  const page = options.namespace ? undefined : await checkedList(client, options).catch(ignore);
  yield* page ? [page] : client.pages(CSV, options);
}

const ignore = () => undefined;

const versionsOf = (objects: readonly KubeObject[]) =>
  objects
    .map(({ metadata }) => `${metadata.uid}/${metadata.resourceVersion}`)
    .sort()
    .join();

async function checkedList(client: KubeClient, options: ListOptions) {
  const brief = { signal: options.signal, metadataOnly: true };
  const total = await client.count(CSV, { signal: options.signal });
  if (total < MANY_CSVS) return undefined;

  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const [cached, groups, deployments] = await Promise.all([
      client.listCached(CSV, { ...options, maxPageBytes: MAX_RESPONSE_BYTES }),
      client.list(kinds.OperatorGroup, brief),
      client.list(kinds.Deployment, { ...brief, labelSelector: MANAGED_SELECTOR }),
    ]);
    const namespaces = new Set(
      [...cached, ...groups, ...deployments].map(({ metadata }) => metadata.namespace),
    );
    if (namespaces.size * CSVS_PER_REQUEST > total) return undefined;
    const live = await pLimit(CHECKS_AT_ONCE).map(namespaces, (namespace) =>
      client.list(CSV, { ...options, ...brief, namespace }),
    );
    if (versionsOf(live.flat()) === versionsOf(cached)) return cached;
  }
  return undefined;
}
