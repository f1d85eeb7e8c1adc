// Each journey meets a fault, and must end each stage exactly as an undisturbed one does.
// OLM_SWEEP=all puts each fault at every write; a number seeds another quick slice.
import { kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { startSandbox } from '@olm-ts/sandbox';
import { crashPlans, refuse, startFaultRig } from '@olm-ts/testing/fault-rig';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, beforeAll, expect, test } from 'vitest';

const SWEEPS_ALL = process.env.OLM_SWEEP === 'all';
const seed = Number(process.env.OLM_SWEEP) || 1;
const timeout = SWEEPS_ALL ? 3_600_000 : 300_000;
const JOURNEYS_AT_ONCE = 6;
/** A journey meets its fault at every seventh write, so seven journeys cover them all. */
const STRIDE = 7;

let sandbox, registry, undisturbed;
beforeAll(async () => {
  registry = await startRegistry();
  sandbox = await startSandbox({ crds: olmCrds(), admissionWebhooks: false });
  await sandbox.client.create({ ...typeMeta(kinds.Namespace), metadata: { name: 'olm' } });
});
afterAll(() => Promise.all([sandbox?.stop(), registry?.stop()]));

const range = (length) => Array.from({ length }, (_, index) => index);

async function sweep(plansFor) {
  const rig = await startFaultRig(sandbox, registry);
  if (!undisturbed) {
    undisturbed = await rig.run([{ name: 'no fault' }]);
    await rig.clear();
  }
  const plans = plansFor(rig);
  while (plans.length > 0) {
    await rig.run(plans.splice(0, JOURNEYS_AT_ONCE), undisturbed);
    if (SWEEPS_ALL) await rig.expectNoStoredBundles();
    await rig.clear();
  }
}

test('the engine is killed after its Nth write', { timeout }, () =>
  sweep(() => crashPlans(undisturbed, 4)),
);

const WRITE_FAULTS = {
  'a conflict': (_, response) => refuse(response, 409, 'Conflict'),
  'a 429': (_, response) => refuse(response, 429, 'TooManyRequests', { 'retry-after': '0' }),
  'a 500': (_, response) => refuse(response, 500, 'InternalError'),
  'a 503': (_, response) => refuse(response, 503, 'ServiceUnavailable'),
  'a lost reply': () => 'lose-reply',
};

/** A plan for each offset, or in a quick slice for one. */
function strided(name, fault) {
  return (SWEEPS_ALL ? range(STRIDE) : [seed % STRIDE]).map((offset) => {
    let last;
    return {
      name: `${name} at writes ${offset} mod ${STRIDE}`,
      onWrite(n, request, response) {
        if (n % STRIDE !== offset) return false;
        // A retry that takes seven writes would otherwise meet its fault for ever.
        const isRepeat = last === request.url;
        last = isRepeat ? undefined : request.url;
        return !isRepeat && fault(request, response, offset);
      },
    };
  });
}

test('writes meet conflicts, 429s, 5xx replies and lost replies', { timeout }, () =>
  sweep(() => Object.entries(WRITE_FAULTS).flatMap(([name, fault]) => strided(name, fault))),
);

test(
  'watches miss events and expire, and the registry dies in each layer',
  { timeout },
  async () => {
    let broken = 0;
    let layerRequests = 0;
    registry.intercept = ({ method, url, headers }, response) => {
      const blob =
        method === 'GET' && url.includes('/blobs/') && registry.blobs.get(url.split('/').at(-1));
      // A resumed download gets through every other time.
      if (!blob || (headers.range && ++layerRequests % 2 === 0)) return false;
      if (headers.range) return response.destroy();
      broken++;
      response.writeHead(200, { 'content-length': blob.length });
      response.write(blob.subarray(0, blob.length >> 1), () => response.destroy());
      return true;
    };
    await sweep(({ proxy }) => {
      let isExpiring = false;
      const met = new Set();
      return strided('expired watches', (_request, _response, offset) => {
        // Journeys share the watches, and one could otherwise miss every turn to expire them.
        if (isExpiring && met.has(offset)) return false;
        met.add(offset);
        isExpiring = true;
        proxy.holdWatches();
        setTimeout(() => proxy.expireWatches(), 200);
        // Watches that all fail at once would only back off.
        setTimeout(() => (isExpiring = false), 2000);
        return 'pass';
      });
    });
    expect(broken).toBeGreaterThan(0);
  },
);
