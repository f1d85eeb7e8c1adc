import { expect, test, vi } from 'vitest';
import { copyOf } from './copy-of.ts';
import { knownCopy, originalKeyOf } from './fingerprint.ts';
import { planCopies } from './plan-copies.ts';
import { original } from './testing/original.ts';

const configWith = (features) => ({ metadata: { name: 'cluster' }, spec: { features } });
const plan = (inputs = {}, csv = original()) =>
  planCopies(csv, {
    reach: { targets: 'all', frozen: false },
    config: undefined,
    protectedNamespaces: ['shared'],
    wholeSpec: async () => csv.spec,
    now: () => new Date('2026-01-01T00:00:04Z'),
    ...inputs,
  });

test.each([
  ['a global operator is copied everywhere', {}, 'all', true],
  [
    'disabling keeps the protected namespaces',
    { config: configWith({ disableCopiedCSVs: true }) },
    new Set(['shared']),
    true,
  ],
  [
    'a frozen operator gains no copy',
    { reach: { targets: ['a'], frozen: true } },
    new Set(['a']),
    false,
  ],
  ['its own namespace needs no copy', { reach: { targets: ['ops'] } }, new Set(['ops']), false],
  ['an original that has just gone is not copied', { wholeSpec: async () => {} }, 'all', false],
])('%s', async (_, inputs, targets, writes) => {
  const result = await plan(inputs);
  expect([result.targets, !!result.wanted]).toEqual([targets, writes]);
});

test('the whole spec is read once for each generation and level of detail', async () => {
  const [previous, csv] = [await plan(), original()];
  const wholeSpec = vi.fn(async () => csv.spec);
  expect((await plan({ previous, wholeSpec })).signature).toBe(previous.signature);
  expect(wholeSpec).not.toHaveBeenCalled();

  await plan({ previous, wholeSpec, config: configWith({ copiedCSVDetail: 'Minimal' }) });
  await plan({ previous, wholeSpec }, { ...csv, metadata: { ...csv.metadata, generation: 99 } });
  expect(wholeSpec).toHaveBeenCalledTimes(2);
});

test('a phase that may pass is looked at again when it has lasted', async () => {
  const csv = original();
  csv.status.phase = 'Failed';
  expect(await plan({}, csv)).toMatchObject({ passing: true, requeueAfterMs: 6000 });
});

test('the cached copies of one original share their fingerprint', () => {
  const [a, b] = ['a', 'b'].map((namespace) => knownCopy(copyOf(original(), namespace)));
  expect(a.fingerprint).toBe(b.fingerprint);
  expect(originalKeyOf(a)).toBe('ops/widgets.v1.1.0');
});
