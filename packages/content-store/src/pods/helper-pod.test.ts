import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CONTENT_DIRECTORY, extractionOf } from './helper-pod.ts';

/** Runs the copying container's script on a `manifests` directory that holds these links. */
function copy(links) {
  const root = mkdtempSync(join(tmpdir(), 'copy-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ['manifests', 'elsewhere', 'out']) mkdirSync(join(root, name));
  writeFileSync(join(root, 'elsewhere/file'), 'content');
  for (const [name, target] of Object.entries(links))
    symlinkSync(target, join(root, 'manifests', name));
  const { args } = extractionOf('image', ['manifests'], 'helper', ['a', 'b']).initContainers[1];
  const here = args.map((arg) => (arg === CONTENT_DIRECTORY ? 'out' : arg));
  const { status, stderr } = spawnSync(process.execPath, here, { cwd: root, encoding: 'utf8' });
  return { status, stderr, copied: join(root, 'out/manifests') };
}

test('links are copied as what they lead to, so that none reaches the next container', () => {
  const { status, copied } = copy({ one: '../elsewhere/file', all: '../elsewhere' });
  expect(status).toBe(0);
  const entries = readdirSync(copied, { recursive: true, withFileTypes: true });
  expect(entries.filter((entry) => entry.isSymbolicLink())).toEqual([]);
  for (const path of ['one', 'all/file'])
    expect(readFileSync(join(copied, path), 'utf8')).toBe('content');
});

test.each([
  ['nothing', 'absent', /ENOENT/],
  ['its own directory', '.', /leads in a circle/],
  ['the copy', '../out', /leads in a circle/],
  ['a device', '/dev/null', /neither a file nor a directory/],
])('a link to %s is refused', (_, target, message) => {
  expect(copy({ link: target })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  });
});
