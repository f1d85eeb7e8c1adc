import { kinds, type Lease } from '@olm-ts/api';
import { withinScope } from '../abort.ts';
import { pause } from '../backoff.ts';
import type { KubeClient } from '../client/kube-client.ts';
import { hasStatus, ignoring, toError } from '../errors.ts';
import { Informer } from '../informer/informer.ts';
import { nameSelector } from '../informer/scope.ts';
import { claimOf, RETRY_MS, type LeaderOptions } from './lease.ts';

/** Resolves with the Lease once it is ours, or with `undefined` if told to stop first. */
export function acquire(client: KubeClient, options: LeaderOptions): Promise<Lease | undefined> {
  const { namespace, name, identity, onError } = options;
  return withinScope(options.signal, async ({ signal }) => {
    const leases = new Informer(client, kinds.Lease, {
      namespace,
      fieldSelector: nameSelector(name),
      onError,
    });
    // Expiry is timed on this machine's clock, from the last change seen: clocks may disagree.
    let changedAt = performance.now();
    let wake = () => {};
    let followed: string | undefined;
    leases.onChange(() => {
      changedAt = performance.now();
      wake();
    });
    const sleep = (ms: number) =>
      withinScope(signal, (nap) => {
        wake = () => nap.abort();
        return pause(ms, nap.signal);
      });

    await leases.start(signal).catch(ignoring(() => signal.aborted));
    while (!signal.aborted) {
      const lease = leases.get({ namespace, name });
      const { holderIdentity: leader, leaseDurationSeconds = 0 } = lease?.spec ?? {};
      const remainingMs = changedAt + leaseDurationSeconds * 1000 - performance.now();
      if (leader && leader !== identity && remainingMs > 0) {
        if (leader !== followed) options.onFollow?.((followed = leader));
        await sleep(remainingMs);
        continue;
      }
      try {
        const claim = claimOf(lease, options);
        const call = { signal, unqueued: true };
        return await (lease ? client.update(claim, call) : client.create(claim, call));
      } catch (error) {
        if (hasStatus(error, 403, 422) || (!lease && hasStatus(error, 404))) throw error;
        if (!signal.aborted && !hasStatus(error, 409)) onError?.(toError(error));
        await sleep(RETRY_MS);
      }
    }
    return undefined;
  });
}
