import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const page = new URL('../../../docs/security.md', import.meta.url);
const [, section] = /^## What a tenant can write$(.*?)^#/ms.exec(readFileSync(page, 'utf8'));
const rows = section
  .split('\n')
  .filter((line) => line.startsWith('|'))
  .slice(2)
  .map((line) => line.split('|').map((cell) => cell.trim()))
  .map(([, input, , , citation]) => ({ input, citation }));

test.each(rows)('docs/security.md cites a test that exists for: $input', ({ citation }) => {
  const [, title, path] = /^\[(.+)\]\((.+\.test\.ts)\)$/.exec(citation);
  const source = readFileSync(new URL(path, page), 'utf8');
  const titles = [...source.matchAll(/(?:\btest|\))\(\s*(['"])(.+?)\1,/g)].map((match) => match[2]);
  expect(titles.filter((each) => each.startsWith(title))).toHaveLength(1);
});
