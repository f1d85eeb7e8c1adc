import { expect, test } from 'vitest';
import { installedCsv, NOW, subscription, viewOf } from '../testing/namespace.ts';
import { nextUninstallStep, planUninstall, UNINSTALL_FINALIZER } from './uninstall.ts';

const UNINSTALL = { deletionPolicy: 'Uninstall' };
const deleted = (name, { agoMs = 9000, spec = UNINSTALL } = {}) => {
  const deletionTimestamp = new Date(+NOW - agoMs).toISOString();
  return subscription({
    name,
    spec,
    metadata: { deletionTimestamp, finalizers: [UNINSTALL_FINALIZER] },
  });
};
const withDependent = [installedCsv(), installedCsv('user.v1', { phase: 'Succeeded' }, ['app'])];

// prettier-ignore
test.each([
  { name: 'the default policy holds no finalizer', subscriptions: [subscription()], want: 'release' },
  { name: 'Uninstall holds one', subscriptions: [subscription({ spec: UNINSTALL })], want: 'protect' },
  { name: 'a deletion removes the operator', subscriptions: [deleted('app')], want: 'remove' },
  { name: 'after a grace period', subscriptions: [deleted('app', { agoMs: 2000 })], want: 'wait 3000' },
  { name: 'which a skewed clock cannot lengthen', subscriptions: [deleted('app', { agoMs: -60_000 })], want: 'wait 5000' },
  { name: 'a change to Orphan ends it', subscriptions: [deleted('app', { spec: {} })], want: 'release' },
  { name: 'so does a rename', subscriptions: [deleted('app'), subscription({ name: 'new', spec: { name: 'app' } })], want: 'release' },
  { name: 'a dependent blocks it', subscriptions: [deleted('app')], csvs: withDependent, want: 'wait RequiredByAnother' },
  { name: 'unless that leaves too', subscriptions: [deleted('app'), deleted('user')], csvs: withDependent, want: 'remove' },
])('$name', async ({ want, ...objects }) => {
  const view = viewOf({ csvs: [installedCsv()], ...objects });
  const { action, waitMs, verdict } = await nextUninstallStep(view.progress[0], view, { graceMs: 5000 });
  expect([action, waitMs ?? verdict?.conditions[0].reason ?? []].flat().join(' ')).toBe(want);
});

test("an uninstall takes every version of its package, and nobody else's", () => {
  const csvs = [installedCsv('app.v1'), installedCsv('app.v2'), installedCsv('other.v1')];
  csvs[1].spec.replaces = 'app.v1';
  const view = viewOf({ csvs, subscriptions: [deleted('app'), subscription({ name: 'other' })] });
  const names = planUninstall(view.progress[0], view).csvs.map(({ metadata }) => metadata.name);
  expect(names.sort()).toEqual(['app.v1', 'app.v2']);
});
