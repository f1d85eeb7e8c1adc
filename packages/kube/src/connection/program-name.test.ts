import { expect, test } from 'vitest';
import { tempFiles } from '../testing/cluster.ts';
import { nameOfProgram } from './program-name.ts';

const nameOf = (program) => nameOfProgram({ cwd: '/nowhere', execArgv: [], ...program });

test('a program is named after its package and script, wherever that was built to', async () => {
  const path = await tempFiles({ 'package.json': '{"name":"shop"}' });
  expect(nameOf({ script: path('src/main.ts') })).toBe('shop-main');
  expect(nameOf({ script: path('dist/main.js'), podName: 'other-0' })).toBe('shop-main');
  expect(nameOf({ script: path('dist/backup.js') })).toBe('shop-backup');
});

test.each([
  ['shop-db-5d8f7c9b6-x2x4z', 'shop-db-main'],
  ['shop-db-1', 'shop-db-main'],
  ['backup-28123456-bcd2f', 'backup-main'],
  [undefined, 'nowhere-main'],
])('with no package, a program in pod %s is %s', (podName, name) => {
  expect(nameOf({ script: '/nowhere/main.js', podName })).toBe(name);
});

test('code given on the command line tells programs apart', () => {
  expect(nameOf({ execArgv: ['-e', 'one()'] })).not.toBe(nameOf({ execArgv: ['-e', 'two()'] }));
});
