// Times the import of each built entry point, and the main calls that need no cluster:
// npm run build && npm run tool -- tools/benchmark/libraries.ts [bundle]
import { readdir, readFile } from 'node:fs/promises';
import { readBundle } from '@olm-ts/bundle';
import { joinChunks, splitIntoChunks } from '@olm-ts/bundle/chunks';
import { validateBundle } from '@olm-ts/bundle/validate';
import { copyOf } from '@olm-ts/copied-csv';
import { bundleObjects } from '@olm-ts/installer';
import { contentHash } from '@olm-ts/naming';
import { diff } from '@olm-ts/semantic-diff';
import { generateBundle, generateCrd, SIZES } from './inputs.ts';
import { addCost, measureNode } from './measure-process.ts';
import { milliseconds, Timings } from './timing.ts';

const RUNS = 3;
const PACKAGES = new URL('../../packages/', import.meta.url);
const imports = new Timings();
const timings = new Timings();

/** Each in a process of its own, from start to exit. */
async function timeImport(row: string, script: string): Promise<void> {
  for (let run = 0; run < RUNS; run++)
    addCost(imports, row, 'Process', await measureNode(['--input-type=module', '-e', script]));
}

async function timeImports(folder: string): Promise<void> {
  const manifest = await readFile(new URL(`${folder}/package.json`, PACKAGES), 'utf8');
  const { name, exports } = JSON.parse(manifest) as { name: string; exports: object };
  for (const entry of Object.keys(exports).map((path) => name + path.slice(1)))
    await timeImport(`\`${entry}\``, `import '${entry}'`);
}

async function timeCall(row: string, size: string, call: () => unknown): Promise<void> {
  for (let run = 0; run < RUNS; run++) {
    const before = process.cpuUsage();
    const ms = await milliseconds(call);
    const { user, system } = process.cpuUsage(before);
    addCost(timings, row, size, { ms, cpuMs: (user + system) / 1000 });
  }
}

async function timeCalls(column: string, source: string, crdFields?: number): Promise<void> {
  const bundle = await readBundle(source);
  const csv = { ...bundle.csv, metadata: { ...bundle.csv.metadata, namespace: 'a' } };
  const sizeOf = (object: object) => JSON.stringify(object).length;
  const [largest = csv] = crdFields
    ? [generateCrd('example.com', crdFields)]
    : bundle.manifests.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const live = structuredClone(largest);
  const bytes = Buffer.from(JSON.stringify(bundle));
  const calls = {
    readBundle: () => readBundle(source),
    validateBundle: () => validateBundle(source),
    bundleObjects: () => bundleObjects(bundle, { namespace: 'a' }),
    'split and join chunks': async () =>
      joinChunks(await splitIntoChunks(bytes, { name: 'a', namespace: 'a' })),
    copyOf: () => copyOf(csv, 'b'),
    'contentHash of a CRD': () => contentHash(largest),
    'diff of a CRD': () => diff(largest, live),
  };
  for (const [name, call] of Object.entries(calls)) await timeCall(name, column, call);
}

const [given] = process.argv.slice(2);
if (given) await timeCalls('Given', given);
else {
  await timeImport('Nothing', '0');
  for (const folder of await readdir(PACKAGES)) await timeImports(folder);
  imports.print('Import');
  for (const { size, scale } of SIZES)
    await timeCalls(size, await generateBundle('0.1.0', scale), 1500 * scale);
}
timings.print('Call');
