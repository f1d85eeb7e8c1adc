import { expect, test } from 'vitest';
import { ComponentMemory } from './component-memory.ts';

const second = (count) => new Date(count * 1000);

test('repairs pause once twenty fall within a minute, and resume as they age', () => {
  const memory = new ComponentMemory();
  for (let count = 0; count < 19; count++) memory.noteRepair(second(count));
  expect(memory.repairsPausedUntil(second(19))).toBeUndefined();
  memory.noteRepair(second(19));
  expect(memory.repairsPausedUntil(second(20))).toEqual(second(60));
  expect(memory.repairsPausedUntil(second(60))).toBeUndefined();
});
