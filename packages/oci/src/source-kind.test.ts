import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sourceKindOf } from './source-kind.ts';

test.each([
  ['configs', 'word'],
  ['configs/prod', 'path'],
  ['./registry.example/a:1', 'path'],
  ['out.d/bundle.tar.gz', 'path'],
  ['Not/An Image:1', 'path'],
  ['registry.example/a', 'image'],
  ['localhost/a', 'image'],
  ['team/catalog:1', 'image'],
  [`a@sha256:${'0'.repeat(64)}`, 'image'],
])('%s, which does not exist here, is a %s', async (text, want) => {
  expect(await sourceKindOf(text)).toBe(want);
});

test.each(['configs', 'team/catalog:1'])('%s is a path where it exists', async (text) => {
  const [before, directory] = [process.cwd(), await mkdtemp(join(tmpdir(), 'source-kind-'))];
  onTestFinished(() => (process.chdir(before), rm(directory, { recursive: true })));
  process.chdir(directory);
  await mkdir(text, { recursive: true });
  expect(await sourceKindOf(text)).toBe('path');
});
