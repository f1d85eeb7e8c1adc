import { kinds, type ConfigMap } from '@olm-ts/api';
import { isChunk, streamChunks } from '@olm-ts/bundle/chunks';
import { catalogFromBytes, type LoadOptions } from '@olm-ts/catalog';
import { loadConfigMapCatalog } from '@olm-ts/catalog/configmap';
import { Informer, nameSelector } from '@olm-ts/kube';
import { checkPin, fetchChunks, pinOf } from '../chunks.ts';
import { isOlmsOwn } from '../pods/evidence.ts';
import { refuseImageless } from '../pulling/image-policy.ts';
import type { ContentSource } from '../source.ts';
import { latestTask, loadUntilDone, type Findings, type Follower } from './follower.ts';

type ConfigMapLocation = Extract<ContentSource['location'], { type: 'configMap' }>;

async function loadChunks({ runtime, signal }: Follower, first: ConfigMap, options: LoadOptions) {
  let held = 0;
  const chunks = await fetchChunks(runtime.client, first, signal, (chunk) => {
    // As base64, decoded, and joined.
    const bytes = 3 * JSON.stringify(chunk).length;
    options.meter?.hold('memory', bytes);
    held += bytes;
  });
  const catalog = await catalogFromBytes(streamChunks(chunks), options);
  options.meter?.hold('memory', -held);
  return catalog;
}

async function load(
  follower: Follower,
  { name, field }: ConfigMapLocation,
  options: LoadOptions,
): Promise<Findings> {
  const { runtime, source, signal } = follower;
  const { namespace } = source;
  const found = await runtime.client.get(kinds.ConfigMap, { name, namespace }, { signal });
  if (!found) {
    const problem = `ConfigMap ${namespace}/${name} does not exist. Create it, or correct ${field}.`;
    return { problem, configMap: undefined };
  }
  const isHandOver = isChunk(found);
  // A hand-over only lists bundles, each of which is then pulled and verified.
  if (!isHandOver) await refuseImageless(runtime, `The catalog in ConfigMap ${namespace}/${name}`);
  const isGuarded = isHandOver && !isOlmsOwn(found.metadata, runtime.settings);
  const pin = isGuarded ? checkPin(follower.owner(), found) : undefined;
  if (pin === 'replaced') {
    throw new Error(
      `ConfigMap ${namespace}/${name} no longer holds the catalog that was handed over. ` +
        'Hand it over again, or store other content under another name.',
    );
  }
  const catalog = isHandOver
    ? await loadChunks(follower, found, options)
    : await loadConfigMapCatalog(found, options);
  const { uid, resourceVersion } = found.metadata;
  const missingPin = pin === 'unpinned' ? pinOf(found) : undefined;
  return { catalog, isHandOver, missingPin, configMap: { name, namespace, uid, resourceVersion } };
}

/** Reads a catalog in the legacy format, or in chunks, and again whenever its ConfigMap changes. */
export async function followConfigMap(
  follower: Follower,
  location: ConfigMapLocation,
): Promise<void> {
  const { runtime, source, signal } = follower;
  const watch = new Informer(runtime.client, kinds.ConfigMap, {
    namespace: source.namespace,
    fieldSelector: nameSelector(location.name),
    metadataOnly: true,
    onError: runtime.errorHandlerFor(kinds.ConfigMap),
  });
  await watch.start(signal);
  const loading = latestTask(follower);
  const reload = () =>
    loading.start((task) => loadUntilDone(task, (options) => load(task, location, options)));
  if (watch.size === 0) reload();
  watch.onChange(reload);
}
