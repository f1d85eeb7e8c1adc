import { expect, test, vi } from 'vitest';
import { explore, optionsFrom } from './explore.ts';

// A controller whose only fault is in a rollback after an upgrade.
vi.mock('./play.ts', () => ({
  playBatch: async (histories) =>
    histories.map((history) => {
      const fails = /upgrade.*rollBack/.test(history.steps.map((step) => step.do).join());
      const violation = fails ? { invariant: 1, message: 'A value is lost.' } : undefined;
      return { history, violation, trace: [], sites: [] };
    }),
}));

const failuresWith = async (env) =>
  (await explore(optionsFrom(env, { count: 12, seed: 2 }), () => undefined)).failures;

test('a failure shrinks to the steps that cause it, and prints how to replay them', async () => {
  const [shrunk] = await failuresWith({});
  const [, replay] = /HISTORIES_REPLAY='(.*)'/.exec(shrunk);
  expect(JSON.parse(replay).steps).toMatchObject([{ do: 'upgrade' }, { do: 'rollBack' }]);
  expect(await failuresWith({ HISTORIES_REPLAY: replay, HISTORIES_COUNT: '1' })).toEqual([shrunk]);
});
