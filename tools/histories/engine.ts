import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '@olm-ts/api';
import { extensionApi } from '@olm-ts/extensions';
import { connect } from '@olm-ts/kube';
import { DEFAULT_SETTINGS, LEASE_NAME, startOlm } from '@olm-ts/lifecycle';
import { intercept } from '@olm-ts/testing/intercept';

const isWrite = ({ method, path, query, body }) =>
  method !== 'GET' && !query?.dryRun && !body?.dryRun && !/\/leases\b|reviews$/.test(path);

/** Noon on the day before summer time begins, so that a nightly window is closed. */
const windowClock = () => new Date('2027-03-27T12:00:00Z');

/** The controller under test. `onWrite` hears of each of its writes, `onLog` of each warning. */
export async function startEngine(sandbox, { registry, shortestLifeMs, onWrite, onLog }) {
  const ignore = () => undefined;
  const log = { debug: ignore, info: ignore, warn: onLog, error: onLog };
  let client, olm, startedAt, isDown, restarting;

  async function start() {
    client = await connect({ kubeconfig: sandbox.kubeconfig });
    // `onResponse` has no body, which alone says whose object a POST creates.
    intercept(client, async (request, send) => {
      if (!isWrite(request)) return send();
      const answer = await send().catch((error) => {
        if (error.status) onWrite(request, error.status);
        throw error;
      });
      onWrite(request, 200);
      return answer;
    });
    const pulling = { pull: 'direct', insecureRegistries: [registry.host] };
    const settings = { uninstallGraceMs: 4000, windowClock, ...pulling };
    olm = await startOlm({ client, log, settings, otherApi: extensionApi() });
    await olm.leading;
    startedAt = Date.now();
    isDown = false;
    olm.stopped.catch((error) => onLog({ err: error }, 'stopped'));
  }

  /** Cuts the connection first, so that nothing is finished or tidied on the way out. */
  async function kill() {
    client.close();
    await olm.stop().catch(ignore);
  }

  async function killAndStart() {
    await sleep(Math.max(startedAt + shortestLifeMs - Date.now(), 0));
    isDown = true;
    onLog({}, 'killed');
    await kill();
    // This spares the wait for the Lease to expire.
    const lease = { name: LEASE_NAME, namespace: DEFAULT_SETTINGS.namespace };
    await sandbox.client.delete(kinds.Lease, lease);
    await start();
  }

  const restart = () => (restarting ??= killAndStart().finally(() => (restarting = undefined)));

  await start();
  let backloggedAt = Date.now();
  const sampling = setInterval(() => {
    if (isDown || Object.values(olm.queueDepths()).some(Boolean)) backloggedAt = Date.now();
  }, 500);

  return {
    /** How long it is since work was last seen waiting for its turn. */
    caughtUpForMs: () => Date.now() - backloggedAt,
    restart,
    idle: () => olm.idle(),
    async stop() {
      clearInterval(sampling);
      await restarting;
      isDown = true;
      await kill();
    },
  };
}
