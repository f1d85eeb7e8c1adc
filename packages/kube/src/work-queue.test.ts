import { setImmediate as tick } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { ApiError } from './errors.ts';
import { testSignal } from './testing/cluster.ts';
import { WorkQueue } from './work-queue.ts';

afterEach(() => void vi.useRealTimers());

const pauseClock = () => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });

test('merges repeats, keeps their order, and runs a key again if it was added meanwhile', async () => {
  const queue = new WorkQueue({ concurrency: 2 });
  const log: string[] = [];
  for (const key of ['a', 'b', 'a', 'c']) queue.add(key);
  void queue.run(async (key) => {
    log.push(`+${key}`);
    if (log.length === 1) ['a', 'a'].forEach((again) => queue.add(again));
    await tick();
    log.push(`-${key}`);
  }, testSignal());
  await queue.onIdle();
  expect(log.slice(0, 3)).toEqual(['+a', '+b', '-a']);
  expect(log.filter((entry) => entry.endsWith('a'))).toEqual(['+a', '-a', '+a', '-a']);
  expect(log).toHaveLength(8);
});

test('retries a failure ever more slowly, up to a minute', async () => {
  pauseClock();
  const onError = vi.fn();
  const queue = new WorkQueue({ onError });
  void queue.run(() => Promise.reject(new Error('no')), testSignal());
  queue.add('a');
  const delays = [];
  for (let attempt = 0; attempt < 16; attempt++) {
    await queue.onIdle();
    const failedAt = Date.now();
    vi.advanceTimersToNextTimer();
    delays.push(Date.now() - failedAt);
  }
  expect(delays.slice(0, 12)).toEqual(delays.slice(0, 12).toSorted((a, b) => a - b));
  expect(delays[0]).toBeLessThanOrEqual(20);
  expect(delays[15]).toSatisfy((ms: number) => ms >= 45_000 && ms <= 60_000);
  expect(onError).toHaveBeenCalledWith(new Error('no'), 'a');
});

test.each([
  { name: 'a conflict', error: new ApiError({ code: 409, reason: 'Conflict' }), ms: 20 },
  { name: 'a missing permission', error: new ApiError({ code: 403 }), ms: 20 },
  { name: 'a refused object', error: new ApiError({ code: 422 }), ms: 1000 },
  {
    name: 'a server that asks for time',
    error: new ApiError({ code: 429, details: { retryAfterSeconds: 7 } }),
    ms: 7000,
  },
  {
    name: 'what waits for a change',
    error: Object.assign(new Error(), { retry: 'on-change' }),
    ms: 0,
  },
])('after $name, a timer of up to $ms ms is set', async ({ error, ms }) => {
  pauseClock();
  const queue = new WorkQueue({ onError: vi.fn() });
  void queue.run(() => Promise.reject(error), testSignal());
  queue.add('a');
  await queue.onIdle();
  const failedAt = Date.now();
  expect(vi.getTimerCount()).toBe(ms > 0 ? 1 : 0);
  vi.advanceTimersToNextTimer();
  expect(Date.now() - failedAt).toSatisfy((waited: number) => waited >= 0.75 * ms && waited <= ms);
});

test('without onError, a failure becomes a process warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  const queue = new WorkQueue();
  void queue.run(() => Promise.reject(new Error('no')), testSignal());
  queue.add('a');
  await queue.onIdle();
  expect(warn).toHaveBeenCalledWith('Work on a failed: no');
  warn.mockRestore();
});

test('keeps the earliest delay, and does not overflow on a delay of years', () => {
  pauseClock();
  const queue = new WorkQueue();
  for (const ms of [500, 100, 300]) queue.addAfter('a', ms);
  queue.addAfter('certificate', 2 * 365 * 86_400_000);
  vi.advanceTimersByTime(100);
  expect([queue.size, vi.getTimerCount()]).toEqual([1, 1]);
});

test('on abort, finishes what runs, starts nothing and leaves no timer', async () => {
  pauseClock();
  const queue = new WorkQueue();
  const stopping = new AbortController();
  const finished: string[] = [];
  for (const key of ['a', 'b']) queue.add(key);
  queue.addAfter('c', 1000);
  await queue.run(async (key) => {
    stopping.abort();
    await tick();
    finished.push(key);
    return { requeueAfterMs: 1000 };
  }, stopping.signal);
  expect([finished, vi.getTimerCount(), queue.isIdle]).toEqual([['a'], 0, true]);
});

const groupOf = (key) => key[0];

test('lets groups take turns, however many keys one has', async () => {
  const queue = new WorkQueue({ groupOf });
  const log: string[] = [];
  for (const key of ['a1', 'a2', 'a3', 'b1', 'c1', 'b2']) queue.add(key);
  void queue.run((key) => Promise.resolve(void log.push(key)), testSignal());
  await queue.onIdle();
  expect(log).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3']);
});

test('serves other groups while one holds every worker, up to as many groups as workers', async () => {
  const queue = new WorkQueue({ concurrency: 3, groupOf });
  const finish = new Map<string, () => void>();
  for (let n = 0; n < 200; n++) queue.add(`a${n}`);
  void queue.run((key) => new Promise<void>((done) => finish.set(key, done)), testSignal());
  for (const key of ['b0', 'b1', 'c0', 'd0']) queue.add(key);
  await expect.poll(() => [...finish.keys()]).toEqual(['a0', 'a1', 'a2', 'b0', 'c0']);
  finish.get('c0')?.();
  await expect.poll(() => [...finish.keys()].slice(5)).toEqual(['d0']);
});
