import { expect, test } from 'vitest';
import { createSlowLane } from './slow-lane.ts';

test('keys past the width wait, and each that leaves lets the oldest in', () => {
  const requeued = [];
  const lane = createSlowLane(2, (key) => requeued.push(key));
  expect(['a', 'b', 'c', 'd'].map(lane.enter)).toEqual([true, true, false, false]);
  lane.leave('c');
  expect(requeued).toEqual([]);
  lane.leave('a');
  expect([requeued, lane.enter('e'), lane.enter('c')]).toEqual([['c'], false, true]);
  lane.leave('c');
  expect(requeued).toEqual(['c', 'd']);
});
