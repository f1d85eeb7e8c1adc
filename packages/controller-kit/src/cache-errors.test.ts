import { expect, onTestFinished, test, vi } from 'vitest';
import { cacheErrorReporter } from './cache-errors.ts';

test('counts every error, and logs one a minute for each kind', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [warn, cacheFailed] = [vi.fn(), vi.fn()];
  const report = cacheErrorReporter({ log: { warn }, telemetry: { cacheFailed } });
  for (const kind of ['Role', 'Role', 'Role', 'Service']) report({ kind })(new Error('refused'));
  vi.advanceTimersByTime(60_000);
  report({ kind: 'Role' })(new Error('refused'));
  expect(cacheFailed).toHaveBeenCalledTimes(5);
  expect(warn.mock.calls.map(([{ kind, suppressed }]) => `${kind} ${suppressed}`)).toEqual([
    'Role 0',
    'Service 0',
    'Role 2',
  ]);
});
