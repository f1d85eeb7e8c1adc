// Times installs in other namespaces while one tenant does its worst, and watches the controller's
// memory. Linux only. It exits with 1 if the controller stopped, or passed 400 MiB or twice the time.
// A second table times a flood that the controller does not see, which is the API server's part:
// npm run build:apps && npm run tool -- tools/soak/tenant.ts [--rounds 5] [--warm-up 20]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { waitFor } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { bundle } from '@olm-ts/testing/catalogs';
import { catalogSource, pushCatalog } from '@olm-ts/testing/images';
import { crd, csv, operatorGroup, subscription } from '@olm-ts/testing/objects';
import { startRegistry } from '@olm-ts/testing/registry';
import { median, milliseconds } from '../benchmark/timing.ts';
import { NODE_FLAGS } from '../image/build-image.ts';
import { misbehave, prepareUnwatchedFlood } from './unruly-tenant.ts';

const BUILT_CONTROLLER = fileURLToPath(
  new URL('../../apps/controller/dist/main.js', import.meta.url),
);
const MOST_MIB = 400;

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    'warm-up': { type: 'string', default: '20' },
  },
});
const registry = await startRegistry();
const stops: (() => unknown)[] = [() => registry.stop()];

/** A sandbox with a controller of its own. */
async function startCluster() {
  const sandbox = await startSandbox({ crds: olmCrds(), controllerManager: false });
  const { client } = sandbox;
  const flags = [
    ...['--kubeconfig', sandbox.kubeconfig, '--namespace', 'default', '--port', '0'],
    ...['--pull', 'direct', '--insecure-registry', registry.host],
  ];
  const child = spawn(process.execPath, [...NODE_FLAGS, BUILT_CONTROLLER, ...flags], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const closed = once(child, 'close');
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  let peakMiB = 0;
  const sampler = setInterval(() => {
    const status = isRunning() ? readFileSync(`/proc/${child.pid}/status`, 'utf8') : '';
    peakMiB = Math.max(peakMiB, Number(/RssAnon:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024);
  }, 50);
  const stop = async () => {
    clearInterval(sampler);
    child.kill('SIGKILL');
    await closed;
    await sandbox.stop();
  };
  stops.push(stop);
  /** Of the main thread. */
  const cpuMs = () =>
    isRunning() ? parseInt(readFileSync(`/proc/${child.pid}/schedstat`, 'utf8')) / 1e6 : NaN;

  /** From a new CatalogSource and Subscription to Ready. */
  async function install(namespace: string): Promise<number> {
    const widgets = crd(`${namespace}.test`);
    const app = bundle(csv(namespace, '1.0.0', { owns: [widgets] }), [widgets]);
    const image = await pushCatalog(registry, [app], `${namespace}:1`);
    await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
    await client.create(operatorGroup(namespace, { targetNamespaces: [namespace] }));
    return milliseconds(async () => {
      await client.create(catalogSource(namespace, { image }));
      await client.create(subscription(namespace, namespace));
      await waitFor(
        client,
        kinds.Subscription,
        { name: namespace, namespace },
        (live) => findCondition(live?.status?.conditions, 'Ready')?.status === 'True',
        { signal: AbortSignal.timeout(120_000) },
      );
    });
  }
  await install('first');
  return { client, install, isRunning, cpuMs, stop, peakMiB: () => Math.round(peakMiB) };
}
type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Two clusters take turns, so that whatever else the machine does slows both alike. */
async function timeDuring(flood: () => Promise<unknown>, prefix: string, clusters: Cluster[]) {
  const runs = clusters.map((cluster) => ({
    cluster,
    times: [] as number[],
    cpu: cluster.cpuMs(),
  }));
  const start = performance.now();
  let isFlooding = true;
  const flooding = flood().finally(() => (isFlooding = false));
  for (let round = 0; isFlooding || round < Number(values.rounds); round++)
    for (const { cluster, times } of runs) times.push(await cluster.install(`${prefix}-${round}`));
  await flooding;
  return runs.map(({ cluster, times, cpu }) => ({
    'median ms': Math.round(median(times)),
    'slowest ms': Math.round(Math.max(...times)),
    installs: times.length,
    'controller CPU %': Math.round((100 * (cluster.cpuMs() - cpu)) / (performance.now() - start)),
    'peak private MiB': cluster.peakMiB(),
    'still runs': cluster.isRunning(),
  }));
}

try {
  const [quiet, target] = await Promise.all([startCluster(), startCluster()]);
  const tenant = await misbehave(target.client, registry, 'tenant');
  stops.push(tenant.stop);
  await sleep(Number(values['warm-up']) * 1000);
  const [usual, abused] = await timeDuring(tenant.flood, 'other', [quiet, target]);
  console.table({ usual, 'with the tenant': abused });
  console.table(await tenant.outcomes());
  const isSlow = abused['median ms'] > 2 * usual['median ms'];
  if (isSlow || abused['peak private MiB'] >= MOST_MIB || !abused['still runs'])
    process.exitCode = 1;

  await tenant.stop();
  await target.stop();
  const control = await startCluster();
  const flood = await prepareUnwatchedFlood(control.client, 'tenant');
  const [beside, flooded] = await timeDuring(flood, 'control', [quiet, control]);
  console.table({ usual: beside, 'with a flood that the controller does not see': flooded });
} finally {
  for (const stop of stops.reverse()) await stop();
}
