import { expect, test } from 'vitest';
import { failedVersionsAfter } from './rollback.ts';

test.each([
  ['records a failure once', 'Rollback', { recorded: ['2.0.0'], failing: '2.0.0' }, ['2.0.0']],
  [
    'keeps them in order',
    'Rollback',
    { recorded: ['10.0.0'], failing: '9.0.0' },
    ['9.0.0', '10.0.0'],
  ],
  [
    'keeps what lies ahead',
    'Rollback',
    { recorded: ['2.0.0', '4.0.0'], healthy: '3.0.0' },
    ['4.0.0'],
  ],
  ['forgets one that recovered', 'Rollback', { recorded: ['2.0.0'], healthy: '2.0.0' }, []],
  ['forgets all under Hold', 'Hold', { recorded: ['2.0.0'], failing: '3.0.0' }, []],
])('%s', (_, onFailure, facts, expected) => {
  expect(failedVersionsAfter({ onFailure }, facts)).toEqual(expected);
});
