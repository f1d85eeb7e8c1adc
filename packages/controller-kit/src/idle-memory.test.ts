import { getHeapStatistics } from 'node:v8';
import { expect, test } from 'vitest';
import { releaseMemoryWhenIdle, shouldRelease } from './idle-memory.ts';

const MIB = 2 ** 20;

test.each([
  ['after a burst', 0.001, 50, 25, true],
  ['during a burst', 0.4, 50, 25, false],
  ['when little was left behind', 0.001, 30, 25, false],
  ['when the pause would be long', 0.001, 400, 25, false],
])('releasing memory %s', (_, utilization, heap, floor, expected) => {
  expect(shouldRelease({ utilization, bytes: heap * MIB, floorBytes: floor * MIB })).toBe(expected);
});

test('garbage goes back to the system once the process is idle', { timeout: 40_000 }, async () => {
  const heapBytes = () => getHeapStatistics().total_physical_size;
  const stopping = new AbortController();
  releaseMemoryWhenIdle(stopping.signal);
  const garbage = Array.from({ length: 500_000 }, (_, index) => ({ index, names: [] }));
  const swollen = heapBytes();
  garbage.length = 0;
  await expect
    .poll(heapBytes, { interval: 1000, timeout: 30_000 })
    .toBeLessThan(swollen - 20 * MIB);
  stopping.abort();
});
