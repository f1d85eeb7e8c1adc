import { expect, test } from 'vitest';
import { explore, optionsFrom } from './explore.ts';

const options = optionsFrom(process.env, { count: 12, seed: 1 });

// Each wait has its own limit, and a failure takes minutes to shrink.
test('generated histories keep the seven invariants', { timeout: 0 }, async () => {
  const { failures, widgets } = await explore(options, console.log);
  expect(failures.length, failures[0]).toBe(0);
  expect(widgets).toBeGreaterThan(options.count);
});
