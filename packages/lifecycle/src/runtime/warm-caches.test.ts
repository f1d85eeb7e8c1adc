import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { catalogsHadTheirTurn } from './warm-caches.ts';

function waitingOn(states, signal = new AbortController().signal) {
  const listeners = new Set();
  const onChange = (listener) => (listeners.add(listener), () => listeners.delete(listener));
  const ended = vi.fn();
  void catalogsHadTheirTurn({ list: () => states, onChange }, signal).then(ended);
  async function hasEnded() {
    listeners.forEach((listener) => listener());
    await nextTurn();
    return ended.mock.calls.length > 0;
  }
  return { hasEnded, listeners };
}

test('copies wait until each catalog has been read or has failed', async () => {
  const states = [{}, {}];
  const { hasEnded, listeners } = waitingOn(states);
  states[0].catalog = {};
  expect(await hasEnded()).toBe(false);
  states[1].problem = 'no such image';
  expect(await hasEnded()).toBe(true);
  expect(listeners.size).toBe(0);
});

test('nothing waits without catalogs, or once the term has ended', async () => {
  expect(await waitingOn([]).hasEnded()).toBe(true);
  expect(await waitingOn([{}], AbortSignal.abort()).hasEnded()).toBe(true);
});
