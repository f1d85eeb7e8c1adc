import { appCsv, NOW } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { nextTransition } from './next-phase.ts';

const minutes = (count) => new Date(NOW.getTime() + count * 60_000);
const ill = (state, more = {}) => ({ health: { state, message: 'why', ...more } });
const at = (phase) => appCsv('other', { status: { phase } });
const chain = (ancestors, descendants) => ({
  lineage: { ancestors: ancestors.map(at), descendants: descendants.map(at), strangers: [] },
});
const problem = (reason) => ({ problem: { reason, message: 'why' } });
const UNMET = { requirementsMet: false };
const DUE = { rotateAt: minutes(-1) };

function next(from, facts, more = {}) {
  const [phase, reason] = from.split('/');
  const status = { phase, reason, lastTransitionTime: NOW.toISOString(), ...more };
  const settled = {
    now: NOW,
    requirementsMet: true,
    health: { state: 'healthy' },
    ...chain([], []),
  };
  const to = nextTransition(status, { ...settled, ...facts });
  return to && `${to.phase}/${to.reason}`;
}

// prettier-ignore
test.each([
  ['', {}, 'Pending/RequirementsUnknown'],
  ['Pending', { upgradeBlocker: 'busy', ...UNMET }, 'Pending/OperatorConditionNotUpgradeable'],
  ['Pending', { ...problem('InvalidInstallStrategy'), ...UNMET }, 'Failed/InvalidInstallStrategy'],
  ['Pending', { ...problem('InvalidWebhookDescription'), ...UNMET }, 'Pending/RequirementsNotMet'],
  ['Pending', problem('InvalidWebhookDescription'), 'Failed/InvalidWebhookDescription'],
  ['Pending', { conflict: 'taken' }, 'Failed/OwnerConflict'],
  ['Pending', { missingAccount: 'installer' }, 'Pending/RequirementsNotMet'],
  ['Pending', chain(['Succeeded'], []), undefined],
  ['Pending', chain(['Failed'], []), 'Pending/RequirementsUnknown'],
  ['Pending', chain(['Replacing'], []), 'InstallReady/AllRequirementsMet'],
  ['Pending', chain([], ['Pending']), 'InstallReady/AllRequirementsMet'],
  ['InstallReady', {}, undefined],
  ['Installing', {}, 'Succeeded/InstallSucceeded'],
  ['Installing', ill('rolling'), 'Installing/InstallWaiting'],
  ['Installing', { ...ill('unavailable'), now: minutes(5) }, 'Failed/InstallCheckFailed'],
  ['Installing', { ...ill('rolling'), now: minutes(19), progressDeadlineSeconds: 1200 }, 'Installing/InstallWaiting'],
  ['Installing', { ...ill('rolling'), now: minutes(20), progressDeadlineSeconds: 1200 }, 'Failed/InstallCheckFailed'],
  ['Installing', ill('stalled'), 'Failed/InstallCheckFailed'],
  ['Installing', ill('stale'), 'InstallReady/InstallWaiting'],
  ['Installing', ill('missing'), 'Pending/NeedsReinstall'],
  ['Succeeded', { ...chain([], ['Pending']), ...UNMET }, 'Replacing/BeingReplaced'],
  ['Succeeded', ill('api-missing'), 'Failed/APIServiceResourceIssue'],
  ['Succeeded', DUE, 'Pending/NeedsCertRotation'],
  ['Succeeded', UNMET, 'Failed/RequirementsNotMet'],
  ['Succeeded', ill('uncertified'), 'Pending/NeedsReinstall'],
  ['Succeeded', ill('rolling'), undefined],
  ['Succeeded', ill('unavailable'), 'Failed/ComponentUnhealthy'],
  ['Succeeded', ill('unavailable', { graceUntil: minutes(1) }), undefined],
  ['Succeeded', ill('unavailable', { graceUntil: minutes(0) }), 'Failed/ComponentUnhealthy'],
  ['Failed/InstallCheckFailed', ill('unavailable'), undefined],
  ['Installing', { ...ill('rolling'), ...chain([], ['Pending']) }, 'Installing/InstallWaiting'],
  ['Failed/InstallCheckFailed', chain([], ['Pending']), 'Replacing/BeingReplaced'],
  ['Failed/InstallCheckFailed', {}, 'Succeeded/InstallSucceeded'],
  ['Failed/InstallCheckFailed', ill('stale'), 'Pending/NeedsReinstall'],
  ['Failed/NoOperatorGroup', {}, 'Pending/RequirementsUnknown'],
  ['Failed/InstallComponentFailedNoRetry', {}, 'Pending/DetectedClusterChange'],
  ['Failed/RequirementsNotMet', UNMET, 'Pending/RequirementsNotMet'],
  ['Failed/APIServiceResourceIssue', ill('api-missing'), 'Pending/APIServiceResourcesNeedReinstall'],
  ['Failed/ComponentUnhealthy', DUE, 'Pending/NeedsCertRotation'],
  ['Failed/ComponentUnhealthy', ill('missing'), 'Pending/NeedsReinstall'],
  ['Replacing', chain([], ['Installing']), 'Replacing/BeingReplaced'],
  ['Replacing', chain([], ['Succeeded']), 'Deleting/Replaced'],
  ['Replacing', chain([], ['Replacing', 'Succeeded']), 'Deleting/Replaced'],
  ['Replacing', chain(['Replacing'], ['Succeeded']), 'Replacing/BeingReplaced'],
  ['Replacing', {}, 'Pending/NeedsReinstall'],
])('%# from %s', (from, facts, want) => {
  expect(next(from, facts)).toBe(want);
});

test('a version that once ran can be replaced while its requirements are gone', () => {
  const conditions = [{ phase: 'Succeeded' }];
  const facts = { ...UNMET, ...chain([], ['Pending']) };
  expect(next('Pending', facts, { conditions })).toBe('Replacing/BeingReplaced');
});
