// Installs, upgrades and removes operators against the built controller, and prints what it holds:
// npm run build:apps && npm run tool -- tools/soak/main.ts [--minutes 30] [--round-seconds 15]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { startSandbox } from '@olm-ts/sandbox';
import { journey, reach } from '@olm-ts/testing/journey';
import { startRegistry } from '@olm-ts/testing/registry';
import { startController } from './controller.ts';

const SAMPLES = 15;
/** The controller keeps idle connections for 30 s, and what it was last asked for up to 60 s. */
const REST_MS = 65_000;
// The API server expires Events by itself.
const COUNTED = Object.values(kinds).filter((type) => type !== kinds.Event);

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '30' },
    'round-seconds': { type: 'string', default: '15' },
  },
});
const durationMs = Number(values.minutes) * 60_000;
const roundMs = Number(values['round-seconds']) * 1000;
if (!(durationMs > 0 && roundMs >= 0)) throw new Error('Give numbers of minutes and seconds.');

const sandbox = await startSandbox({ crds: olmCrds(), admissionWebhooks: false });
const { client } = sandbox;
const registry = await startRegistry();
await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: 'olm' } });
const controller = startController([
  ...['--kubeconfig', sandbox.kubeconfig, '--port', '0', '--log-level', 'warn'],
  ...['--pull', 'direct', '--insecure-registry', registry.host],
]);

async function objectNames() {
  const lists = await Promise.all(COUNTED.map((type) => client.list(type, { metadataOnly: true })));
  return lists.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`);
}

const start = Date.now();
let rounds = 0;

async function report(withHeading = false) {
  const row = {
    minute: ((Date.now() - start) / 60_000).toFixed(1),
    rounds,
    ...(await controller.measure()),
    objects: (await objectNames()).length,
    warnings: controller.warnings.length,
  };
  const print = (cells) => console.log(cells.map((cell) => String(cell).padStart(12)).join(''));
  if (withHeading) print(Object.keys(row));
  print(Object.values(row));
}

/** Each round has names of its own, so that whatever is kept by name shows as growth. */
async function round() {
  const id = `soak${String(++rounds).padStart(5, '0')}`;
  const life = journey(client, registry, id, { allNamespaces: rounds % 2 === 0 });
  for (const stage of ['install', 'upgrade', 'uninstall', 'clear']) {
    await life[stage].act();
    await reach(`The ${stage} of ${id}`, life[stage].done);
  }
}

try {
  for (let sample = 0; sample <= SAMPLES; sample++) {
    const until = start + (durationMs * sample) / SAMPLES;
    while (Date.now() < until || rounds === 0) await Promise.all([round(), sleep(roundMs)]);
    await report(sample === 0);
  }
  await sleep(REST_MS);
  await report();
  const left = (await objectNames()).filter((name) => name.includes('soak'));
  console.log(`The last row is at rest. Objects left behind: ${left.join(', ') || 'none'}`);
  if (left.length > 0) process.exitCode = 1;
} finally {
  for (const line of controller.warnings.slice(-10)) console.error(line.slice(0, 400));
  await controller.stop();
  await registry.stop();
  await sandbox.stop();
}
