import { CatalogError } from '@olm-ts/catalog';
import { pause } from '@olm-ts/kube';
import { OciError, parseReference, resolveDigest, type PullOptions } from '@olm-ts/oci';
import { verdictOf } from '../pulling/image-policy.ts';
import { pathAfterFailure } from '../pulling/pull-path.ts';
import { pullOptionsFor, pullPathFor, verifiedRoute } from '../pulling/registry-access.ts';
import { retryPauseMs } from '../pulling/retry-pause.ts';
import type { PullPath } from '../source.ts';
import { loadCached } from './catalog-cache.ts';
import { followPod } from './follow-server.ts';
import { findingsOf, latestTask, loadInTurn, type Follower } from './follower.ts';
import { notingLogins } from './private-catalogs.ts';

/** The catalog, unless a HEAD request shows that the one in use is still what the image holds. */
async function pullIfChanged(follower: Follower, image: string, options: PullOptions) {
  const inUse = follower.state().catalog?.digest;
  if (inUse && inUse === (await resolveDigest(image, options))) return undefined;
  const { directory, ignoresHeads } = follower.source;
  const { catalog } = await loadInTurn(follower, async ({ meter }) => ({
    catalog: await loadCached(follower, image, { ...options, directory, ignoresHeads, meter }),
  }));
  return catalog;
}

/**
 * Pulls a catalog image and polls it, or leaves that to a pod. After a failed pull both ways are
 * tried, and the first that gives content is kept, so a passing fault costs no pod for good.
 */
export async function followImage(plain: Follower, image: string): Promise<void> {
  const { runtime, source, signal } = plain;
  const { follower, options, noteRefusal } = notingLogins(
    plain,
    pullOptionsFor(runtime, source, signal),
  );
  const { pollIntervalMs: intervalMs } = source;
  const viaPod = latestTask(follower);
  let isOnNode = false;
  async function turnToNode(path: PullPath): Promise<void> {
    if (isOnNode) return;
    // The pod gets the same secrets. Only a cluster-scoped owner's content is ever withheld.
    if (!source.owner.metadata.namespace)
      await options.credentials(parseReference(image)).catch(noteRefusal);
    isOnNode = true;
    follower.publish({ path, problem: undefined, signature: undefined });
    viaPod.start((task) => followPod(task, image));
  }

  let hasPulled = false;
  for (let failures = 0; !signal.aborted;) {
    let path: PullPath | undefined;
    try {
      const chosen = await pullPathFor(runtime, source, image, 'catalog');
      // Known even if the signature is refused, so that a pod from before the policy is taken away.
      if (chosen.path.way === 'node') path = chosen.path;
      const { image: admitted, verified, ...way } = await verifiedRoute(runtime, source, chosen);
      path = way;
      if (path.way === 'node') return await turnToNode(path);
      const catalog = await pullIfChanged(follower, admitted, options);
      viaPod.stop();
      isOnNode = false;
      const signature = verified && verdictOf(verified);
      follower.publish({ catalog, path, problem: undefined, signature });
      if (intervalMs === undefined) return;
      hasPulled = true;
      failures = 0;
      await pause(intervalMs, signal);
    } catch (error) {
      if (error instanceof OciError && error.code === 'LOGIN_REFUSED') noteRefusal();
      const mustRun = error instanceof CatalogError && error.code === 'CATALOG_NOT_FILE_BASED';
      const other = pathAfterFailure(error, runtime.settings);
      if (other && (mustRun || !hasPulled)) await turnToNode(other);
      else if (!isOnNode) follower.publish({ ...(path && { path }), ...findingsOf(error) });
      await follower.shares.pauseAfter(error, retryPauseMs(failures++, error, intervalMs), signal);
      const { catalog, problem } = follower.state();
      if (isOnNode && (mustRun || (catalog && !problem))) return;
    }
  }
}
