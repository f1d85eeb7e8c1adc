import { NOW } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import {
  afterTransition,
  rewordingDelayMs,
  statusAfterPass,
  worthRecording,
} from './transitions.ts';

const step = (phase, reason, message = '') => ({ phase, reason, message });
const LATER = new Date('2030-01-02T00:00:00Z');
const pending = afterTransition({}, step('Pending', 'A'), NOW);

test.each([
  ['a new message', step('Pending', 'A', 'more'), 1, NOW],
  ['a new reason', step('Pending', 'B'), 2, NOW],
  ['a new phase', step('Failed', 'A'), 2, LATER],
])('%s', (_name, transition, entries, since) => {
  const status = afterTransition(pending, transition, LATER);
  expect(status).toMatchObject({ ...transition, conditions: { length: entries } });
  expect(new Date(status.lastTransitionTime)).toEqual(since);
  expect(new Date(status.lastUpdateTime)).toEqual(LATER);
});

// prettier-ignore
test.each([
  { name: 'a new message waits', next: step('Installing', 'A', 'more'), delayMs: 1500 },
  { name: 'not if it lasts', next: step('Installing', 'A', 'more'), afterMs: 2000, delayMs: 0 },
  { name: 'nor a new reason', next: step('Installing', 'B'), delayMs: 0 },
  { name: 'nor a new phase', next: step('Succeeded', 'A'), delayMs: 0 },
  { name: 'nor the message of a failure', phase: 'Failed', next: step('Failed', 'A', 'more'), delayMs: 0 },
])('during a rollout, $name', ({ phase = 'Installing', next, afterMs = 500, delayMs }) => {
  const from = afterTransition({}, step(phase, 'A'), NOW);
  expect(rewordingDelayMs(from, [next], new Date(+NOW + afterMs))).toBe(delayMs);
});

test('the history keeps the last twenty', () => {
  let status = {};
  for (let count = 0; count < 25; count++)
    status = afterTransition(status, step('Pending', `${count}`), NOW);
  expect(status.conditions).toHaveLength(20);
  expect(status.conditions[0].reason).toBe('5');
});

test('a retry that fails in the same way records only a new message', () => {
  const failed = step('Failed', 'OwnerConflict', 'taken');
  const retry = step('Pending', 'RequirementsUnknown');
  const [reworded, other] = [{ ...failed, message: 'still' }, step('Failed', 'Other')];
  expect(worthRecording(failed, [retry, failed])).toEqual([]);
  expect(worthRecording(failed, [retry, reworded])).toEqual([reworded]);
  expect(worthRecording(failed, [retry, other])).toEqual([retry, other]);
});

test.each([
  ['Failed', 'InstallCheckFailed', ['Warning'], true],
  ['Pending', 'DetectedClusterChange', [], true],
  ['Succeeded', 'InstallSucceeded', [], true],
  ['Replacing', 'BeingReplaced', ['Normal'], false],
])('a pass from Succeeded to %s/%s has the Events %j', (phase, reason, types, observes) => {
  const from = { phase: 'Succeeded', reason: 'InstallSucceeded' };
  const observed = { requirements: [], rotateAt: new Date('2031-01-01') };
  const { status, events } = statusAfterPass(
    from,
    [{ phase, reason, message: 'why' }],
    NOW,
    observed,
  );
  expect(events.map(({ type }) => type)).toEqual(types);
  expect(status.certsRotateAt).toBe(observes ? '2031-01-01T00:00:00Z' : undefined);
});
