import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { initOperator } from './init-operator.ts';

let folder;
beforeEach(async () => void (folder = await mkdtemp(join(tmpdir(), 'init-'))));
afterEach(() => rm(folder, { recursive: true }));

test('it writes the operator that the guide shows', async () => {
  await initOperator(join(folder, 'website'));
  const guide = await readFile(
    new URL('../../../../docs/write-an-operator.md', import.meta.url),
    'utf8',
  );
  expect(guide).toContain(await readFile(join(folder, 'website/src/operator.ts'), 'utf8'));
});

test('it writes nothing where a file would be replaced', async () => {
  await writeFile(join(folder, 'tsconfig.json'), 'mine');
  await expect(initOperator(folder, { name: 'a' })).rejects.toMatchObject({
    code: 'ALREADY_EXISTS',
  });
  expect(await readdir(folder)).toEqual(['tsconfig.json']);
});

test.each([{ name: 'My Operator' }, { name: 'a', group: "x.com'" }, { name: 'a', group: 'nodot' }])(
  '%o is refused',
  async (options) => {
    await expect(initOperator(folder, options)).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  },
);
