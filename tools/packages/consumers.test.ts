import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { pushImage } from '@olm-ts/oci/push';
import { startRegistry } from '@olm-ts/testing/registry';
import { expect, inject, onTestFinished, test } from 'vitest';
import { installProject, npm, readJson, ROOT, run } from './testing/outside.ts';

const release = inject('release');
const EXAMPLES = join(ROOT, 'docs/examples');
const OLM_RUN = join(ROOT, 'apps/olm-run/bin/olm-run.js');

test('the operator that init writes passes its tests, and gives the same bundle anywhere', async () => {
  const project = join(release.scratch, 'website');
  await run(ROOT, [process.execPath, OLM_RUN, 'init', project]);
  await installProject(release, 'website', await readJson(project, 'package.json'));
  expect(await npm(project, 'test')).toMatch(/pass [1-9]\d*\n. fail 0\n/);

  const copy = join(release.scratch, 'elsewhere/website');
  await cp(project, copy, { recursive: true, verbatimSymlinks: true });
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const [base, image] = [`${registry.host}/base:1`, `${registry.host}/website:1`];
  await pushImage(base, { files: {} }, { plainHttp: true });
  const releaseFrom = async (folder) => [
    await run(folder, [
      process.execPath,
      OLM_RUN,
      'push',
      '.',
      image,
      '--use-http',
      `--base-image=${base}`,
    ]),
    await run(folder, [
      process.execPath,
      OLM_RUN,
      'generate',
      'bundle',
      '.',
      `--image=${image}`,
      '--stdout',
    ]),
  ];
  expect(await releaseFrom(copy)).toEqual(await releaseFrom(project));

  // Plain esbuild, with no banner. The program gets as far as looking for a cluster.
  const flags = ['--bundle', '--platform=node', '--format=esm', '--outfile=../plain.mjs'];
  await run(project, ['node_modules/.bin/esbuild', 'src/main.ts', ...flags]);
  await expect(run(release.scratch, [process.execPath, 'plain.mjs'])).rejects.toThrow(
    'Found no kubeconfig',
  );
});

// The git URL installs the last commit, without changes that are not committed.
test.each([
  { from: 'its tarball', source: release.tarballs['olm-run'] },
  { from: 'a git URL', source: `git+${pathToFileURL(ROOT)}` },
])('olm-run, installed from $from, runs a bundle in a sandbox', async ({ from, source }) => {
  const folder = join(release.scratch, from);
  await mkdir(folder);
  await npm(folder, 'install', '--prefix=.', source);
  const command = ['bundle', join(EXAMPLES, 'greeter/0.1.0'), '--sandbox', '--output=json'];
  const result = await run(folder, ['node_modules/.bin/olm-run', ...command]);
  expect(JSON.parse(result)).toMatchObject({ ok: true, csv: 'greeter.v0.1.0' });
});
