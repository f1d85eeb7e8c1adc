import { expect, test } from 'vitest';
import { dependentsOf } from './dependents.ts';
import { bundle, labelled, needs, needsApi, needsLabel, provides } from './testing/catalogs.ts';

const lib = bundle('lib.v1', [provides('Widget'), labelled('storage'), needsApi('Widget')]);

test.each([
  ['needs its package', [bundle('a.v1', [needs('lib')])], ['a.v1']],
  [
    'all that need it',
    [bundle('a.v1', [needsApi('Widget')]), bundle('b.v1', [needsLabel('storage')])],
    ['a.v1', 'b.v1'],
  ],
  ['needs another version', [bundle('a.v1', [needs('lib', '>=2.0.0')])], []],
  [
    'has a second provider',
    [bundle('a.v1', [needsLabel('storage')]), bundle('b.v1', [labelled('storage')])],
    [],
  ],
  ['also lacks something else', [bundle('a.v1', [needs('lib'), needs('gone')])], ['a.v1']],
])('%s', async (_, others, want) => {
  expect(await dependentsOf(['lib.v1'], [lib, ...others])).toEqual(want);
});

test('operators that leave together stand in for none of each other, and hold none back', async () => {
  const twin = bundle('twin.v1', [labelled('storage'), needs('lib')]);
  const installed = [lib, twin, bundle('a.v1', [needsLabel('storage')])];
  expect(await dependentsOf(['lib.v1', 'twin.v1'], installed)).toEqual(['a.v1']);
});
