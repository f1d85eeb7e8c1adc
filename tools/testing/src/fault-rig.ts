import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { kinds } from '@olm-ts/api';
import { retryOf } from '@olm-ts/kube';
import { startOlm } from '@olm-ts/lifecycle';
import { isRunning } from '@olm-ts/v0-rules';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { endStateOf, isStoredBundle } from './end-state.ts';
import { startFaultyProxy } from './faulty-proxy.ts';
import { journey as subscriptionJourney, reach } from './journey.ts';
import { TEST_LOG } from './olm-cluster.ts';

const NOT_STATE = /\/(events|leases)\b|reviews\b|dryRun=/;
let journeys = 0;

export function refuse(response, code, reason, headers = {}) {
  const status = { kind: 'Status', code, reason, message: `injected ${reason}` };
  response.writeHead(code, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(status));
  return true;
}

/** Plans that kill the engine once in each stage: so many, or with OLM_SWEEP=all one for each write. */
export function crashPlans(undisturbed, numRuns) {
  const stages = Object.keys(undisturbed);
  const writes = stages.map((stage) => undisturbed[stage].writes);
  const seed = Number(process.env.OLM_SWEEP) || 1;
  const anywhere = fc.tuple(...writes.map((max) => fc.integer({ min: 1, max })));
  // Races make some runs a few writes longer.
  const everywhere = Array.from({ length: Math.max(...writes) + 3 }, (_, n) =>
    writes.map((max) => 1 + (n % (max + 3))),
  );
  const isAll = process.env.OLM_SWEEP === 'all';
  if (isAll) console.info(`writes by stage: ${writes}; journeys: ${everywhere.length}`);
  return (isAll ? everywhere : fc.sample(anywhere, { seed, numRuns, unbiased: true })).map(
    (points) => ({
      name: `crashes after writes ${points}`,
      crashAfter: Object.fromEntries(stages.map((stage, index) => [stage, points[index]])),
    }),
  );
}

/** An engine behind a faulty proxy, for one test. Several journeys can meet their faults at once. */
export async function startFaultRig(
  { client, kubeconfig },
  registry,
  { journey = subscriptionJourney, otherApi = undefined } = {},
) {
  const proxy = await startFaultyProxy(kubeconfig);
  const settings = { pull: 'direct', insecureRegistries: [registry.host] };
  let olm;
  /** The keys whose last reconcile failed, and will be tried again. */
  const retries = new Set();
  const telemetry = {
    reconciled(controller, key, _seconds, error) {
      if (error && retryOf(error) !== 'on-change') retries.add(`${controller} ${key}`);
      else retries.delete(`${controller} ${key}`);
    },
  };
  async function restart() {
    await olm?.stop();
    retries.clear();
    olm = await startOlm({ client: proxy.client, settings, telemetry, otherApi, log: TEST_LOG });
  }
  await restart();
  onTestFinished(() => olm.stop());

  let trials = [];
  proxy.fault = (request, response, body) => {
    const { method, url } = request;
    if (method === 'GET' || NOT_STATE.test(url)) return false;
    const trial = trials.find(({ id }) => url.includes(id) || body.includes(id));
    if (!trial) return false;
    // To this journey, the engine is dead until the restart.
    if (trial.isCut()) return refuse(response, 503, 'ServiceUnavailable');
    trial.writes.push(`${method} ${url}`);
    const outcome = trial.onWrite?.(trial.writes.length, request, response) ?? false;
    if (outcome) trial.faults++;
    return outcome === 'pass' ? false : outcome;
  };

  async function isQuiet(trial) {
    const before = trial.writes.length;
    await sleep(300);
    return trial.writes.length === before;
  }

  /** What the engine still owes a journey. Its periodic work does not count. */
  async function workLeft({ id }) {
    await olm.idle();
    const plans = await client.list(kinds.InstallPlan, { namespace: id });
    return [
      ...[...retries].filter((key) => key.includes(id)).map((key) => `a retry of ${key}`),
      ...plans.filter(isRunning).map(({ metadata }) => `InstallPlan ${metadata.name}`),
      ...(olm.cacheHealth().some(({ stale }) => stale) ? ['a stale cache'] : []),
    ];
  }

  /**
   * A journey's state once nothing is left to do. It never looks at the expected state, so a lost
   * event is not waited out. Two readings must agree, as an event may be on its way during one.
   */
  async function settledState(trial) {
    let before, left;
    async function isSettled() {
      if (before) await sleep(1500);
      left = await workLeft(trial);
      const state = left.length === 0 ? await endStateOf(client, trial) : undefined;
      if (left.length === 0 && !state) left = ['garbage collection'];
      const now = state && { state, writes: trial.writes.length };
      const isSame = now && isDeepStrictEqual(now, before);
      before = now;
      return isSame;
    }
    await reach(`Settling with ${trial.name}`, isSettled).catch((cause) => {
      throw new Error(`${cause.message}. It waited for: ${left?.join(', ')}`, { cause });
    });
    return before.state;
  }

  async function runStage(stage, expected) {
    let hasRestarted = false;
    for (const trial of trials) {
      trial.writes = [];
      trial.isCut = () => !hasRestarted && trial.writes.length >= trial.crashAfter?.[stage];
    }
    const all = (work) => Promise.all(trials.map(work));
    const finish = (trial) =>
      reach(
        `The ${stage} with ${trial.name}`,
        async () => trial.isCut() || ((await trial[stage].done()) && isQuiet(trial)),
      ).catch((error) => {
        throw new Error(`${error.message}. Its writes were:\n${trial.writes.join('\n')}`);
      });
    await all((trial) => trial[stage].act());
    await all(finish);
    if (trials.some((trial) => trial.isCut())) {
      await olm.stop();
      for (const trial of trials) if (trial.isCut()) trial.faults++;
      hasRestarted = true;
      await restart();
      await all(finish);
    }
    return all(async (trial) => {
      const state = await settledState(trial);
      const message = `${stage} with ${trial.name}, whose writes were:\n${trial.writes.join('\n')}\n`;
      if (expected) expect(state, message).toEqual(expected.state);
      return { writes: trial.writes.length, state };
    });
  }

  return {
    proxy,
    /**
     * Takes a journey through every stage for each plan, and checks its state against `expected`.
     * A plan has a `name`, and `crashAfter` (writes by stage) or `onWrite` (a fault, by number).
     * `onWrite` answers as a proxy's fault does, or `pass` if it has made trouble elsewhere.
     */
    async run(plans, expected = undefined) {
      trials = plans.map((plan) => {
        const id = `trial${String(++journeys).padStart(4, '0')}`;
        return { ...plan, faults: 0, ...journey(client, registry, id) };
      });
      const outcome = {};
      for (const stage of trials[0].stages)
        [outcome[stage]] = await runStage(stage, expected?.[stage]);
      for (const { id, name, widgetType, faults } of trials) {
        if (expected) expect(faults, `faults met by the journey with ${name}`).toBeGreaterThan(0);
        // The journey applies it once, so it cannot have been lost and made again.
        expect(await client.list(widgetType, { namespace: id })).toHaveLength(1);
      }
      return outcome;
    },

    async expectNoStoredBundles() {
      const names = async () =>
        (await client.list(kinds.ConfigMap, { metadataOnly: true })).filter(isStoredBundle);
      await expect.poll(names, { timeout: 100_000, interval: 1000 }).toEqual([]);
    },

    /** Spares later engines the journeys so far. */
    clear: () => Promise.all(trials.map((trial) => trial.clear.act())),
  };
}
