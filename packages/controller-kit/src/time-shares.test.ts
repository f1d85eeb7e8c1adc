import { setImmediate as tick } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TimeShares } from './time-shares.ts';

test('gives way to light work of any kind in another namespace, and still gets turns', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const stopping = new AbortController();
  onTestFinished(() => (stopping.abort(), void vi.useRealTimers()));
  const [loads, resolutions] = [new TimeShares(), new TimeShares()];
  const step = () => loads.pace('busy', stopping.signal);
  const mustWait = () => Promise.race([step().then(() => false), tick(true)]).catch(() => true);

  loads.charge('busy', 2000);
  await resolutions.pace('busy', stopping.signal);
  expect(await mustWait()).toBe(false);

  await resolutions.pace('other', stopping.signal);
  expect(await mustWait()).toBe(true);
  await step();
  expect(await mustWait()).toBe(false);
  vi.advanceTimersByTime(20);
  expect(await mustWait()).toBe(true);

  vi.advanceTimersByTime(1000);
  expect(await mustWait()).toBe(false);
});
