import { readFile } from 'node:fs/promises';
import { checkPackage, createPackageFromTarballData } from '@arethetypeswrong/core';
import { publint } from 'publint';
import { describe, expect, inject, test } from 'vitest';
import { installProject, readJson, ROOT, run } from './testing/outside.ts';

const release = inject('release');

describe.each(Object.entries(release.tarballs))('%s', (name, path) => {
  test('passes publint', async () => {
    const tarball = new Uint8Array(await readFile(path)).buffer;
    const { messages } = await publint({ pack: { tarball } });
    expect(messages).toEqual([]);
  });

  test('has a README and a licence', async () => {
    const files = (await run(ROOT, ['tar', '-tf', path])).split('\n');
    expect(files).toEqual(expect.arrayContaining(['package/README.md', 'package/LICENSE']));
  });

  if (name !== 'olm-run') {
    test('has types that attw accepts for ES modules', async () => {
      const result = await checkPackage(createPackageFromTarballData(await readFile(path)));
      expect(result.types).toEqual({ kind: 'included' });
      const forCommonJs = ({ resolutionKind, resolutionOption }) =>
        ['node10', 'node16-cjs'].includes(resolutionKind ?? resolutionOption);
      expect(result.problems.filter((problem) => !forCommonJs(problem))).toEqual([]);
    });
  }
});

test('kube needs only the tarballs that the SDK guide names', async () => {
  const names = ['api', 'naming', 'semantic-diff', 'kube'].map((name) => `@olm-ts/${name}`);
  const dependencies = Object.fromEntries(names.map((name) => [name, '*']));
  const project = await installProject(release, 'kube-alone', { dependencies });
  await run(project, [process.execPath, '--eval', "import('@olm-ts/kube')"]);
  const installed = Object.keys((await readJson(project, 'package-lock.json')).packages);
  expect(installed.filter((path) => path.includes('@olm-ts/'))).toHaveLength(names.length);
  const types = await readFile(`${project}/node_modules/@olm-ts/kube/dist/index.d.ts`, 'utf8');
  expect(types).not.toMatch(/(from|import) ['"]@olm-ts\/network/);
});

test.each(['naming', 'semantic-diff', 'resolver', 'copied-csv'])(
  '%s alone brings no Kubernetes client and no gRPC',
  async (folder) => {
    const name = `@olm-ts/${folder}`;
    const project = await installProject(release, folder, { dependencies: { [name]: '*' } });
    await run(project, [process.execPath, '--eval', `import('${name}')`]);

    const installed = Object.keys((await readJson(project, 'package-lock.json')).packages);
    expect(installed).toContain(`node_modules/${name}`);
    expect(installed.filter((path) => /@kubernetes\/|@olm-ts\/kube|grpc/.test(path))).toEqual([]);
  },
);
