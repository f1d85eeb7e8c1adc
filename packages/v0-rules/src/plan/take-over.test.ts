import { appCsv, owning } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { findObstacles } from './take-over.ts';

const status = { phase: 'Succeeded' };
const running = [appCsv('giver.v1', { ...owning(), status }), appCsv('taker.v1', { status })];
const taker = appCsv('taker.v2', { replaces: 'taker.v1', ...owning() });
const giver = (more = {}) => appCsv('giver.v2', { replaces: 'giver.v1', ...more });
const live = {
  crd: () => ({ spec: { versions: [{ name: 'v1', served: true }] } }),
  deployment: async () => undefined,
};

test.each([
  ['its owner gives it up in the same plan', [taker, giver()], []],
  ['its owner is not upgraded', [taker], ['taker.v2']],
  ["its owner's next version keeps it", [taker, giver(owning())], ['taker.v2', 'giver.v2']],
])('an upgrade claims a CRD, and %s', async (_name, planned, refused) => {
  const plan = { owners: planned.map((csv) => ({ csv })), objects: [] };
  const obstacles = await findObstacles(plan, running, live);
  expect(obstacles.map(({ message }) => message)).toEqual(
    refused.map((name) => expect.stringContaining(`${name}: conflicting CRD owner`)),
  );
});
