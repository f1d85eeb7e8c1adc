import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ResolveRequest } from './request.ts';
import { resolve } from './resolve.ts';
import { bruteForce, canHold, idOf } from './testing/brute-force.ts';
import { randomWorlds } from './testing/random-worlds.ts';

const RUNS = { seed: 1, numRuns: 1000 };

async function selection(request: ResolveRequest) {
  const result = await resolve(request);
  return result.ok ? result.install.map(idOf).sort() : undefined;
}

test('selects what a brute-force search of the whole namespace selects', async () => {
  let solvable = 0;
  await fc.assert(
    fc.asyncProperty(randomWorlds, async (request) => {
      const want = bruteForce(request);
      if (want) solvable++;
      expect(await selection(request)).toEqual(want);
    }),
    RUNS,
  );
  expect(solvable / RUNS.numRuns).toSatisfy((share: number) => share > 0.3 && share < 0.9);
});

test('each conflict cannot hold, but can without any one of its facts', async () => {
  const sizes: number[] = [];
  await fc.assert(
    fc.asyncProperty(randomWorlds, async (request) => {
      for (const group of (await resolve(request)).groups) {
        if (group.ok) continue;
        const { facts } = group.conflict!;
        sizes.push(facts.length);
        expect(canHold(facts)).toBe(false);
        for (const index of facts.keys()) expect(canHold(facts.toSpliced(index, 1))).toBe(true);
      }
    }),
    RUNS,
  );
  expect(sizes.length).toBeGreaterThan(200);
  expect(sizes.filter((size) => size > 2).length).toBeGreaterThan(100);
});

test('the order of catalogs, entries and Subscriptions changes nothing', async () => {
  const shuffled = <T>(items: readonly T[]) =>
    fc.shuffledSubarray([...items], { minLength: items.length });
  await fc.assert(
    fc.asyncProperty(randomWorlds, fc.gen(), async (request, generate) => {
      const shuffle = <T>(items: readonly T[]) => generate(shuffled<T>, items);
      const reordered = {
        catalogs: shuffle(request.catalogs).map((each) => ({
          ...each,
          entries: shuffle(each.entries),
        })),
        subscriptions: shuffle(request.subscriptions),
        installed: shuffle(request.installed!),
      };
      expect(await resolve(reordered)).toEqual(await resolve(request));
    }),
    { ...RUNS, numRuns: 300 },
  );
});

test('an answer given while a catalog is unavailable still stands once it is back', async () => {
  const outcomes = { selected: 0, conflict: 0, undecided: 0 };
  await fc.assert(
    fc.asyncProperty(randomWorlds, async (request) => {
      const [main, extra] = request.catalogs;
      const outage = {
        ...request,
        catalogs: [main!, { ...extra!, entries: [], unavailable: 'down' }],
      };
      const { groups } = await resolve(outage);
      if (groups.some((group) => !group.ok && !group.conflict)) return void outcomes.undecided++;
      const answer = await selection(outage);
      expect(answer).toEqual(await selection(request));
      outcomes[answer ? 'selected' : 'conflict']++;
    }),
    RUNS,
  );
  expect(outcomes.selected).toBeGreaterThan(400);
  expect(outcomes.conflict).toBeGreaterThan(100);
  expect(outcomes.undecided).toBeGreaterThan(200);
});
