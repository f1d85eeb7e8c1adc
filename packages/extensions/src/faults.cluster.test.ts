// An extension is installed, converted both ways, upgraded and removed, and the engine is killed in
// each stage. OLM_SWEEP=all does so after every write; a number seeds another quick slice.
import { kinds, typeMeta } from '@olm-ts/api';
import { extensionCrds, olmCrds } from '@olm-ts/api/crds';
import { startSandbox } from '@olm-ts/sandbox';
import { crashPlans, startFaultRig } from '@olm-ts/testing/fault-rig';
import { extensionJourney } from '@olm-ts/testing/journey';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, beforeAll, test } from 'vitest';
import { extensionApi } from './index.ts';

const timeout = process.env.OLM_SWEEP === 'all' ? 3_600_000 : 600_000;
const JOURNEYS_AT_ONCE = 6;

let sandbox, registry;
beforeAll(async () => {
  registry = await startRegistry();
  const crds = [...olmCrds(), ...extensionCrds()];
  sandbox = await startSandbox({ crds, admissionWebhooks: false });
  await sandbox.client.create({ ...typeMeta(kinds.Namespace), metadata: { name: 'olm' } });
});
afterAll(() => Promise.all([sandbox?.stop(), registry?.stop()]));

test('each stage ends as an undisturbed one does', { timeout }, async () => {
  const options = { journey: extensionJourney, otherApi: extensionApi() };
  const rig = await startFaultRig(sandbox, registry, options);
  const undisturbed = await rig.run([{ name: 'no fault' }]);
  for (const plans = crashPlans(undisturbed, 4); plans.length > 0;) {
    await rig.clear();
    await rig.run(plans.splice(0, JOURNEYS_AT_ONCE), undisturbed);
  }
});
