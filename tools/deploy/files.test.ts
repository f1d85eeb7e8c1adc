import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { DEPLOY_DIRECTORY, deployFiles } from './files.ts';

const files = deployFiles();

test.each(Object.keys(files))('%s is current (if not, run "npm run generate")', async (name) => {
  expect(await readFile(join(DEPLOY_DIRECTORY, name), 'utf8')).toBe(files[name]);
});

test('every placeholder in the chart became a template expression', () => {
  expect(files['chart/templates/olm.yaml']).not.toContain('__');
  expect(files['chart/templates/pre-delete.yaml']).not.toContain('__');
});

test('every object fits the annotation that a client-side apply adds', () => {
  const sizes = loadAll(`${files['crds.yaml']}${files['olm.yaml']}`).map((object) =>
    Buffer.byteLength(JSON.stringify(object)),
  );
  expect(Math.max(...sizes)).toBeLessThan(262_144 / 2);
});
