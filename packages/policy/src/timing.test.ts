import fc from 'fast-check';
import { expect, test } from 'vitest';
import { effectivePolicy, upgradeTiming } from './timing.ts';

const timing = (windows, at, cluster = {}) =>
  upgradeTiming(effectivePolicy({ windows }, { spec: { upgradePolicy: cluster } }), new Date(at));
const berlin = (schedule, duration = '1h') => ({ schedule, duration, timeZone: 'Europe/Berlin' });
const SATURDAY = berlin('0 4 * * sat', '2h');

// Berlin's clocks go forward at 01:00 UTC on 28 March 2027, and back at 01:00 UTC on 31 October.
test.each([
  ['before it', [SATURDAY], '2027-03-27T02:59:59Z', 'closed 2027-03-27T03:00'],
  ['as it opens', [SATURDAY], '2027-03-27T03:00:00Z', 'open 2027-03-27T05:00'],
  ['as it closes, before summer', [SATURDAY], '2027-03-27T05:00:00Z', 'closed 2027-04-03T02:00'],
  [
    'in UTC by default',
    [{ schedule: '@daily', duration: '1h' }],
    '2027-07-01T12:00:00Z',
    'closed 2027-07-02T00:00',
  ],
  [
    'at a time that is skipped',
    [berlin('30 2 * * *')],
    '2027-03-28T00:00:00Z',
    'closed 2027-03-28T01:00',
  ],
  [
    'for elapsed time',
    [berlin('0 1 * * *', '3h')],
    '2027-03-28T02:30:00Z',
    'open 2027-03-28T03:00',
  ],
  [
    'at a time that is repeated',
    [berlin('30 2 * * *', '10m')],
    '2027-10-31T00:35:00Z',
    'open 2027-10-31T00:40',
  ],
  [
    'but only once',
    [berlin('30 2 * * *', '10m')],
    '2027-10-31T01:15:00Z',
    'closed 2027-11-01T01:30',
  ],
  [
    'the earlier of two',
    [SATURDAY, berlin('0 22 * * 1-5')],
    '2027-03-24T12:00:00Z',
    'closed 2027-03-24T21:00',
  ],
])('a window: %s', async (_, windows, at, expected) => {
  const { hold, changesAt } = await timing(windows, at);
  const until = new Date(changesAt).toISOString().slice(0, 16);
  expect(`${hold ? 'closed' : 'open'} ${until}`).toBe(expected);
  if (hold) expect(hold.message).toContain(`until ${until}:00Z`);
});

test.each([
  [{ schedule: '' }, 'five cron fields'],
  [{ schedule: 'every saturday' }, 'five cron fields'],
  [{ schedule: '* * * * * *' }, 'five cron fields'],
  [{ schedule: '2027-01-01T00:00:00' }, 'five cron fields'],
  [{ schedule: '61 * * * *' }, 'minute'],
  [{ schedule: '*/0 * * * *' }, 'step'],
  [{ schedule: '@reboot' }, '"@reboot"'],
  [{ schedule: '0 0 30 2 *' }, 'never comes'],
  [{ duration: '2d' }, 'duration "2d"'],
  [{ duration: '0' }, 'duration "0"'],
  [{ duration: '-1h' }, 'duration "-1h"'],
  [{ duration: '99999999999999h' }, 'from 1s to 8784h'],
  [{ timeZone: 'Mars/Olympus' }, 'unknown timeZone'],
])('%j holds every upgrade, even beside an open window', async (change, cause) => {
  const always = { schedule: '* * * * *', duration: '1h' };
  const { hold, problem } = await timing([always, { ...always, ...change }], '2027-01-01');
  expect(hold?.reason).toBe('InvalidUpgradePolicy');
  expect(problem).toContain('windows[1]');
  expect(problem).toContain(cause);
});

test('a window opens at the time that was announced, also while the clocks change', async () => {
  const windows = fc.record({
    schedule: fc.constantFrom('30 2 * * *', '*/20 1-3 * * *', '0 0 * * sun', '45 1 * * *'),
    duration: fc.constantFrom('5m', '10m'),
    timeZone: fc.constantFrom('Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe'),
  });
  const changes = fc.constantFrom(
    '2027-03-14T07:00Z',
    '2027-03-28T01:00Z',
    '2027-04-03T15:00Z',
    '2027-10-31T01:00Z',
    '2027-11-07T06:00Z',
  );
  const minutes = fc.integer({ min: -150, max: 150 });
  const holds = fc.asyncProperty(windows, changes, minutes, async (window, change, offset) => {
    const now = Date.parse(change) + offset * 60_000;
    const { hold, changesAt } = await timing([window], now);
    expect(changesAt).toBeGreaterThan(now);
    if (hold) expect((await timing([window], changesAt)).hold).toBeUndefined();
  });
  await fc.assert(holds, { seed: 1, numRuns: 300 });
});

test('an object overrides each default by itself, but never the freeze', async () => {
  const cluster = { paused: true, windows: [SATURDAY], onFailure: 'Rollback' };
  const own = { windows: [], paused: false };
  const policy = effectivePolicy(own, { spec: { upgradePolicy: cluster } });
  expect(policy).toMatchObject({ windows: [], onFailure: 'Rollback', paused: true });
  expect((await upgradeTiming(policy, new Date())).hold?.reason).toBe('UpgradesPaused');
  expect(await upgradeTiming(effectivePolicy(undefined, undefined), new Date())).toEqual({});
});
