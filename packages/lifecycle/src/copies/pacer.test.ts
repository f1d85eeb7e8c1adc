import { createPacer } from '@olm-ts/controller-kit';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { csvCache } from '../runtime/caches.ts';
import { createInstallPriority } from '../runtime/install-priority.ts';

vi.mock('node:timers/promises', () => ({
  setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
}));
beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

/** How many writes eight eager workers make in one second of a paused clock. */
async function writesInASecond(pace) {
  let writes = 0;
  const end = performance.now() + 1000;
  const workers = Array.from({ length: 8 }, async () => {
    for (await pace(2); performance.now() < end; await pace(2)) writes += 2;
  });
  await vi.runAllTimersAsync();
  await Promise.all(workers);
  return writes;
}

test('copying keeps to the configured rate, and to a trickle while an install moves', async () => {
  let onCsvChange;
  const cache = (definition) => ({
    onChange: (listener) => definition === csvCache && (onCsvChange = listener),
  });
  const [{ yieldToInstalls }, keepRate] = [
    createInstallPriority({ cache, scope: { expectsMoreInstalls: true } }),
    createPacer(100),
  ];
  const pace = (writes) => yieldToInstalls(writes).then(() => keepRate(writes));
  const reach = (phase) => onCsvChange({ metadata: { uid: '1' }, status: { phase } });
  expect(await writesInASecond(pace)).toBe(100);

  reach('Installing');
  expect(await writesInASecond(pace)).toBe(4);
  reach('Succeeded');
  const ended = performance.now();
  const resumed = yieldToInstalls(100).then(() => performance.now() - ended);
  await vi.runAllTimersAsync();
  expect(await resumed).toBe(250);
  expect(await writesInASecond(pace)).toBeGreaterThan(80);

  reach('Pending');
  await vi.advanceTimersByTimeAsync(15_000);
  expect(await writesInASecond(pace)).toBeGreaterThan(80);
});
