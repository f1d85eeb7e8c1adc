import { expect, test } from 'vitest';
import { FanOut } from './fan-out.ts';
import { flattenKeys } from './watches.ts';

const SOURCE = 'ops/app';
const plan = (targets, signature = 'v1') => ({
  targets: targets === 'all' ? targets : new Set(targets),
  signature,
});

/** A fan-out of one source over the namespaces a, b and c, which has left something in `old`. */
function start({ isGone = true, refusing = '' } = {}) {
  let wanted, onNamespace;
  const due = new Set();
  const visited = [];
  const fanOut = new FanOut(() => ({
    namespaces: {
      list: () => ['a', 'b', 'c'].map((name) => ({ metadata: { name } })),
      onChange: (listener) => (onNamespace = listener),
    },
    visitOn: [],
    plan: () => wanted,
    isGone: () => isGone,
    holders: () => ['old'],
    async visit({ target }) {
      if (target === refusing) throw new Error('refused');
      visited.push(target);
    },
  }));
  const sources = fanOut.sources({}, () => {});
  const visits = fanOut.visits({}, (keys) => flattenKeys(keys).forEach((key) => due.add(key)));

  async function drain() {
    const keys = [...due];
    due.clear();
    await Promise.allSettled(keys.map(visits.reconcile));
    return visited.splice(0).sort();
  }
  return {
    fanOut,
    async change(next) {
      wanted = next;
      await sources.reconcile(SOURCE);
      return drain();
    },
    addNamespace(name) {
      onNamespace({ metadata: { name, uid: name } });
      return drain();
    },
  };
}

test.each([
  ['nothing when the plan is the same', plan(['a']), plan(['a']), []],
  ['nothing when a global plan is the same', plan('all'), plan('all'), []],
  ['only the targets that came or went', plan(['a', 'b']), plan(['b', 'c']), ['a', 'c']],
  ['targets and holders when the content changes', plan(['a']), plan(['a'], 'v2'), ['a', 'old']],
  ['everything when it becomes global', plan(['a']), plan('all'), ['a', 'b', 'c', 'old']],
  ['only the holders when the source goes', plan('all'), undefined, ['old']],
])('visits %s', async (_, before, after, want) => {
  const { change } = start();
  await change(before);
  expect(await change(after)).toEqual(want);
});

test('a source that is not gone is not cleaned up after for lack of a plan', async () => {
  expect(await start({ isGone: false }).change(undefined)).toEqual([]);
});

test('a new namespace is visited only if it is a target', async () => {
  const { change, addNamespace } = start();
  await change(plan(['d']));
  expect([await addNamespace('d'), await addNamespace('e')]).toEqual([['d'], []]);
});

test('a namespace that refuses stays in the backlog, and holds up no other', async () => {
  const { change, fanOut } = start({ refusing: 'a' });
  expect(await change(plan(['a', 'b']))).toEqual(['b', 'old']);
  expect([...fanOut.backlog()].map(({ target }) => target)).toEqual(['a']);
});
