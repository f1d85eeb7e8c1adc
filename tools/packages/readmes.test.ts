import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { startSandbox } from '@olm-ts/sandbox';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { installProject, readJson, ROOT, run } from './testing/outside.ts';

const release = inject('release');
const libraries = Object.keys(release.tarballs).filter((name) => name !== 'olm-run');

/** A page's example is its `ts` block, and the `text` block after that is what it prints. */
async function exampleOf(name, page) {
  const markdown = await readFile(join(ROOT, page), 'utf8');
  const [, code, output] = /```ts\n(.*?)```\n\n```text\n(.*?)```/s.exec(markdown) ?? [];
  if (!code) throw new Error(`${page} has no example with its output.`);
  return { name, code, output };
}

const examples = await Promise.all([
  ...libraries.map((name) => exampleOf(basename(name), `packages/${basename(name)}/README.md`)),
  exampleOf('sdk', 'docs/sdk.md'),
]);

const CATALOG = `
schema: olm.package
name: etcd
defaultChannel: alpha
---
schema: olm.channel
package: etcd
name: alpha
entries: [{ name: etcd.v0.9.2 }]
---
schema: olm.bundle
package: etcd
name: etcd.v0.9.2
image: registry.example/etcd-bundle:v0.9.2
properties: [{ type: olm.package, value: { packageName: etcd, version: 0.9.2 } }]
`;

let project;
let registry;

beforeAll(async () => {
  const { typescript, '@types/node': types } = (await readJson(ROOT, 'package.json'))
    .devDependencies;
  project = await installProject(release, 'readmes', {
    dependencies: Object.fromEntries(libraries.map((name) => [name, '*'])),
    devDependencies: { typescript, '@types/node': types },
  });
  const greeter = 'docs/examples/greeter';
  await cp(join(ROOT, greeter), join(project, greeter), { recursive: true });
  await mkdir(join(project, 'configs'));
  await writeFile(join(project, 'configs/catalog.yaml'), CATALOG);
  for (const { name, code } of examples) await writeFile(join(project, `${name}.ts`), code);

  // Without skipLibCheck, so that a declaration which names a missing type fails too.
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  await run(project, [
    'npx',
    '--no',
    '--',
    'tsc',
    ...flags,
    ...examples.map(({ name }) => `${name}.ts`),
  ]);
  registry = await startRegistry();
});

afterAll(() => registry?.stop());

test.each(examples)('the example of $name prints what its page says', async (example) => {
  const env = { REGISTRY: registry.host };
  if (example.code.includes('await connect()')) {
    const sandbox = await startSandbox();
    onTestFinished(() => sandbox.stop());
    env.KUBECONFIG = sandbox.kubeconfig;
  }
  expect(await run(project, [process.execPath, `${example.name}.js`], env)).toBe(example.output);
});

test('importing every entry point prints nothing, and leaves no listener or timer', async () => {
  const entries = [];
  for (const name of libraries) {
    const { exports } = await readJson(project, 'node_modules', name, 'package.json');
    entries.push(...Object.keys(exports).map((path) => name + path.slice(1)));
  }
  const script = `
    const before = process.eventNames();
    for (const entry of ${JSON.stringify(entries)}) await import(entry);
    const timers = process.getActiveResourcesInfo().filter((type) => type === 'Timeout');
    console.log([...timers, ...process.eventNames().filter((name) => !before.includes(name))]);`;
  expect(await run(project, [process.execPath, '--input-type=module', '-e', script])).toBe('[]\n');
});
