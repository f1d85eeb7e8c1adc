import { kinds, type Job, type ObjectName, type Pod, type ResourceType } from '@olm-ts/api';
import type { ChunkPlace } from '@olm-ts/bundle/chunks';
import { waitFor } from '@olm-ts/kube';
import { belongsToSource, ensurePolicy, namespaceOf } from '../pods/catalog-pods.ts';
import { isOlmsOwn, reportedChecksumOf, unpacksLike } from '../pods/evidence.ts';
import { isOwnedBySource } from '../pods/helper-pod.ts';
import type { Trouble } from '../pods/observed-pods.ts';
import { ownPullSecrets } from '../pods/own-pod.ts';
import { unpackingOf, unpackStartFor, type Unpacking } from '../pods/unpack-job.ts';
import { admittedPod, podOfJob } from '../pulling/admission.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { awaitUnpack, UnpackFailedError } from './await-unpack.ts';
import { discardChunks, isStored } from './bundle-chunks.ts';

interface NodeUnpack {
  readonly source: ContentSource;
  readonly image: string;
  readonly place: ChunkPlace;
  readonly timeoutMs: number;
  readonly onTrouble: (trouble: Trouble) => void;
}

/** Deletes a Job, its pod and its rights. The account goes last: it marks that some are left. */
export async function removeUnpacking(
  { client, signal }: StoreRuntime,
  name: ObjectName,
): Promise<void> {
  const types: ResourceType[] = [kinds.Job, kinds.RoleBinding, kinds.Role, kinds.ServiceAccount];
  for (const type of types) await client.delete(type, name, { signal });
}

async function ensureRights(runtime: StoreRuntime, source: ContentSource, unpacking: Unpacking) {
  const { client, signal } = runtime;
  const { policy, account, role, binding } = unpacking;
  const options = { mayAdopt: belongsToSource(source), signal };
  await ensurePolicy(runtime, source, policy);
  await runtime.ensureObject(client, kinds.ServiceAccount, account, options);
  await runtime.ensureObject(client, kinds.Role, role, options);
  await runtime.ensureObject(client, kinds.RoleBinding, binding, options);
}

async function startJob(
  runtime: StoreRuntime,
  unpack: NodeUnpack,
  unpacking: Unpacking,
): Promise<Job> {
  const { client, signal } = runtime;
  const { source, place } = unpack;
  const { metadata } = unpacking.job;
  // Asked of the server, since a Job that is in the way may have none of our labels.
  const found = await client.get(kinds.Job, metadata, { signal });
  if (found && unpackStartFor(found, isOwnedBySource(found, source)) === 'adopt') return found;
  if (found) {
    await removeUnpacking(runtime, metadata);
    await waitFor(client, kinds.Job, metadata, (job) => job === undefined, { signal });
  }
  await discardChunks(runtime, place);
  await ensureRights(runtime, source, unpacking);
  return client.create(unpacking.job, { signal });
}

/**
 * The checksum that a pod reported, if that pod ran what the Job asks for. Anyone who may create
 * pods or Jobs can claim the Job's name and labels, but only the node writes a pod's status.
 */
async function checksumFrom(
  runtime: StoreRuntime,
  job: Job,
  pods: readonly Pod[],
): Promise<string> {
  const { client, signal } = runtime;
  const reportOf = (asked: Pod) =>
    pods
      .filter((pod) => unpacksLike(pod, asked))
      .flatMap((pod) => reportedChecksumOf(pod) ?? [])[0];
  async function asAdmitted(): Promise<Pod> {
    const metadata = { ...job.metadata, name: `${job.metadata.name}-probe` };
    const admitted = await client.create({ ...job, metadata }, { dryRun: true, signal });
    return admittedPod(runtime, podOfJob(admitted));
  }
  const checksum = reportOf(podOfJob(job)) ?? reportOf(await asAdmitted());
  if (checksum) return checksum;
  throw new UnpackFailedError(
    `The pod of Job ${job.metadata.name} did not run what OLM asked for, so its result is not ` +
      `used. Check who else creates or edits Jobs and pods in ${job.metadata.namespace}.`,
  );
}

/**
 * Has a node pull a bundle and store it. However that ends, its Job is removed. Where others could
 * write the chunks, it resolves with their true checksum.
 */
export async function unpackOnNode(
  runtime: StoreRuntime,
  unpack: NodeUnpack,
): Promise<string | undefined> {
  const { source, place } = unpack;
  const { helperImage } = runtime.settings;
  if (!helperImage) {
    throw new UnpackFailedError(
      'It has to be pulled through a node, and OLM was not told which image runs the unpack Job. ' +
        'Give it its own image, or allow a direct pull.',
    );
  }
  const namespace = await namespaceOf(runtime, source.namespace);
  const helper = { helperImage, helperPullSecrets: await ownPullSecrets(runtime) };
  const unpacking = unpackingOf({ ...unpack, ...helper, output: place, namespace });
  const job = await startJob(runtime, unpack, unpacking);
  const needsProof = !isOlmsOwn(place, runtime.settings);
  let reporting: readonly Pod[] = [];
  function isDone(pods: readonly Pod[]): boolean {
    reporting = pods.filter(reportedChecksumOf);
    return isStored(runtime, source, place) && (!needsProof || reporting.length > 0);
  }
  const failure = await awaitUnpack(runtime, job, isDone, unpack.onTrouble);
  try {
    if (failure) throw new UnpackFailedError(failure);
    return needsProof ? await checksumFrom(runtime, unpacking.job, reporting) : undefined;
  } finally {
    // If this fails, the collector finishes it.
    await removeUnpacking(runtime, job.metadata).catch(() => undefined);
  }
}
