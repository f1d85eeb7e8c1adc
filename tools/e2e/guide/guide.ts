// Turns docs/write-an-operator.md into a script, so that what is tested is what people read.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { npm, ROOT, run } from '../../packages/testing/outside.ts';

const text = await readFile(join(ROOT, 'docs/write-an-operator.md'), 'utf8');
const all = [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({
  language,
  code,
}));

/** The guide's blocks, after the one with the reader's own settings. */
export const blocks = all.slice(1);
export const codeIn = (language) => blocks.find((block) => block.language === language).code;

/** Builds and packs what the guide installs, into `folder`. */
export async function pack(folder) {
  const libraries = /olm-ts-\{(.*?)\}/.exec(text)[1].split(',');
  const names = ['olm-run', ...libraries.map((name) => `@olm-ts/${name}`)];
  await mkdir(folder, { recursive: true });
  await npm(ROOT, 'run', 'build', '--', `--projects=${names.join(',')}`);
  await npm(
    ROOT,
    'pack',
    `--pack-destination=${folder}`,
    ...names.map((name) => `--workspace=${name}`),
  );
}

/** `source` with a block of `diff` applied. */
export function patched(source, diff) {
  return diff.split('@@\n').reduce((result, hunk) => {
    const without = (sign) =>
      hunk.replace(new RegExp(`^\\${sign}.*\\n`, 'gm'), '').replace(/^./gm, '');
    if (!result.includes(without('+')))
      throw new Error(`The guide's change does not apply:\n${hunk}`);
    return result.replace(without('+'), without('-'));
  }, source);
}

/** Runs commands in one shell, and resolves with what they printed. npm asks its cache first. */
export function shell(folder, commands, settings) {
  const npmSettings = {
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  };
  return run(folder, ['bash', '-euxc', commands.join('\n')], { ...npmSettings, ...settings });
}
