import { expect, test } from 'vitest';
import { planNotice } from './notice.ts';

const serving = (targets) => ({
  metadata: {
    name: 'app',
    namespace: 'ops',
    uid: 'now',
    annotations: { 'olm.targetNamespaces': targets },
  },
});

test.each([
  { name: 'a global operator gets one', uids: [], message: 'CSV copying disabled for ops/app' },
  { name: 'one is enough', uids: ['now', 'now'], stale: ['now'] },
  { name: 'nothing changes once settled', uids: ['now'] },
  { name: "a namesake's is replaced", uids: ['old'], stale: ['old'], message: expect.any(String) },
  { name: 'it goes when copies are enabled', disabled: false, uids: ['now'], stale: ['now'] },
  { name: 'an operator with chosen targets gets none', targets: 'a', uids: [] },
])('notices: $name', ({ targets = '', disabled = true, uids, stale = [], message }) => {
  const existing = uids.map((uid) => ({ involvedObject: { uid } }));
  const plan = planNotice(serving(targets), existing, disabled);
  expect(plan.stale.map(({ involvedObject }) => involvedObject.uid)).toEqual(stale);
  expect(plan.missing?.message).toEqual(message);
});
