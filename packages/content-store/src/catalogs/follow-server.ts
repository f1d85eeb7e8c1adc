import { isIPv6 } from 'node:net';
import type { KubeObject, Pod } from '@olm-ts/api';
import type { LoadOptions } from '@olm-ts/catalog';
import { onAbort, pause } from '@olm-ts/kube';
import { requirementsFor } from '@olm-ts/signatures/policy';
import { POD_SEALS_ANNOTATION } from '../pods/evidence.ts';
import { isOwnedBySource } from '../pods/helper-pod.ts';
import { catalogPodCache, catalogPodsOf, isGenuinePod, podTrouble } from '../pods/observed-pods.ts';
import { GRPC_PORT } from '../pods/pod-layout.ts';
import { isPodReady, servesImage, servingPodOf } from '../pods/pod-rotation.ts';
import { pinnedImageOf } from '../pods/signed-pod.ts';
import { readImageSettings, verdictOf } from '../pulling/image-policy.ts';
import { verifyForNode } from '../pulling/registry-access.ts';
import { retryPauseMs } from '../pulling/retry-pause.ts';
import { findingsOf, latestTask, loadUntilDone, type Follower } from './follower.ts';

const POD_CREATION_MS = 20_000;

/** Reads a registry server, and again after each reconnection, since it may be another by then. */
export async function followAddress(follower: Follower, address: string): Promise<void> {
  const { RegistryClient } = await import('@olm-ts/catalog/grpc');
  const messageBytes = follower.shares.messageBytes(follower.source.namespace);
  const client = new RegistryClient(address, { messageBytes });
  const loading = latestTask(follower);
  const load = async (options: LoadOptions) => ({ catalog: await client.loadCatalog(options) });
  client.onStateChange((state) => {
    if (state === 'READY') {
      loading.start((task) => loadUntilDone(task, load));
    } else if (state === 'TRANSIENT_FAILURE') {
      loading.stop();
      const problem =
        `Cannot connect to the registry server at ${address}. ` +
        'Check that it runs there, that no NetworkPolicy blocks it, and that the address is not link-local.';
      follower.publish({ problem });
    }
  });
  onAbort(follower.signal, () => client.close());
}

function addressOf(pod: Pod): string | undefined {
  const ip = isPodReady(pod) ? pod.status?.podIP : undefined;
  return ip && `${isIPv6(ip) ? `[${ip}]` : ip}:${GRPC_PORT}`;
}

/** Each replica verifies for itself the digest that a pod runs, before it reads from the pod. */
async function followSignedPod(follower: Follower, image: string, pod: Pod, address: string) {
  const { runtime, source, signal } = follower;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const verified = await verifyForNode(runtime, source, image, pinnedImageOf(pod, image));
      follower.publish({ signature: verified && verdictOf(verified) });
      if (!signal.aborted) await followAddress(follower, address);
      return;
    } catch (error) {
      follower.publish(findingsOf(error));
      await pause(retryPauseMs(failures, error), signal);
    }
  }
}

/** Only the leader learns why a pod was refused, and it says so in the status. */
async function reportMissingPod(follower: Follower): Promise<void> {
  const { kind } = follower.runtime.ownerType;
  await pause(POD_CREATION_MS, follower.signal);
  follower.publish({ problem: `No pod serves the catalog. See the ${kind}'s status.` });
}

/**
 * Reads the pod that the leader runs for a catalog image. It dials the pod rather than its Service,
 * so that it waits for no DNS and knows which pod's content it has.
 */
export async function followPod(follower: Follower, image: string): Promise<void> {
  const { runtime, source, signal } = follower;
  const task = latestTask(follower);
  let connectedTo: string | undefined;
  const mustBeSigned = requirementsFor((await readImageSettings(runtime)).policy, image).length > 0;
  const serves = (pod: Pod) =>
    servesImage(pod, image) && (!mustBeSigned || pinnedImageOf(pod, image));

  function observe(): void {
    const current = { ...source, owner: follower.owner() };
    const pods = catalogPodsOf(runtime, source).filter((pod) =>
      isGenuinePod(runtime, current, pod),
    );
    const pod = servingPodOf(pods.filter(serves));
    const address = pod && addressOf(pod);
    const target = address && `${pod.metadata.uid} ${address}`;
    if (!address) {
      const { catalog, problem } = follower.state();
      const lost = catalog && (problem ?? 'The pod that serves the catalog is not ready.');
      follower.publish({ problem: podTrouble(pod ? [pod] : [])?.cause ?? lost });
      if (pod) task.stop();
      else task.start(reportMissingPod);
    } else if (target !== connectedTo)
      task.start((reader) =>
        mustBeSigned
          ? followSignedPod(reader, image, pod, address)
          : followAddress(reader, address),
      );
    connectedTo = target;
  }

  const cache = runtime.cache(catalogPodCache);
  await cache.start(runtime.signal);
  observe();
  const unsubscribe = cache.onChange((current, previous) => {
    const changed = current ?? previous;
    if (changed && isOwnedBySource(changed, source)) observe();
  });
  // A pod's seal arrives after the pod.
  const sealsOf = (owner?: KubeObject) => owner?.metadata.annotations?.[POD_SEALS_ANNOTATION];
  const unsubscribeFromOwners = follower.owners.onChange((current, previous) => {
    const isOurs = current?.metadata.uid === source.owner.metadata.uid;
    if (isOurs && sealsOf(current) !== sealsOf(previous)) observe();
  });
  onAbort(signal, unsubscribe);
  onAbort(signal, unsubscribeFromOwners);
}
