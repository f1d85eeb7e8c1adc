// Times each command of the built CLI, from process start to exit, on inputs of two sizes.
import { resolve } from 'node:path';
import { Command } from 'commander';
import { timeBundleRuns, timeFleetCommands } from './cluster-commands.ts';
import { CommandBench } from './command-bench.ts';
import { generateBundle, generateCatalog, SIZES } from './inputs.ts';
import {
  CATALOG_COMMANDS,
  timeBundleCommands,
  timeCatalogCommands,
  timeFixedCommands,
  timeGenerate,
  timeImageCommands,
} from './local-commands.ts';
import { addCost, measureNode } from './measure-process.ts';
import { Timings } from './timing.ts';

const flags = new Command('npm run tool -- tools/benchmark/commands.ts')
  .option('--only <command...>', 'what to time, such as list or "catalog add"')
  .option('--runs <count>', 'how often to run a quick command', Number, 3)
  .option('--usual', 'leave out the inputs of ten times the size')
  .option('--bundles <directory...>', 'a real bundle and its upgrade, in place of generated inputs')
  .option('--catalog <directory...>', 'a real catalog and a package in it, likewise')
  .parse()
  .opts<{
    only?: string[];
    runs: number;
    usual?: boolean;
    bundles?: [string, string];
    catalog?: [string, string];
  }>();

const timings = new Timings();

async function timeBundles(bench: CommandBench, first: string, second: string): Promise<void> {
  await timeBundleCommands(bench, first, second);
  await timeBundleRuns(bench, first, second);
}

async function timeGiven(): Promise<void> {
  const bench = new CommandBench(timings, { ...flags, size: 'Given', scale: 1 });
  if (flags.bundles) await timeBundles(bench, resolve(flags.bundles[0]), resolve(flags.bundles[1]));
  if (!flags.catalog) return;
  const [catalog, name] = flags.catalog;
  await timeCatalogCommands(bench, resolve(catalog), name, await generateBundle('0.1.0', 1));
}

async function timeGenerated(size: string, scale: number): Promise<void> {
  const bench = new CommandBench(timings, { ...flags, size, scale });
  if (scale === 1) {
    await bench.repeat(async () =>
      addCost(timings, 'Node alone', size, await measureNode(['-e', '0'])),
    );
    await timeFixedCommands(bench);
  }
  const first = await generateBundle('0.1.0', scale);
  await timeBundles(bench, first, await generateBundle('0.2.0', scale));
  await timeGenerate(bench);
  if (bench.wants(...CATALOG_COMMANDS))
    await timeCatalogCommands(bench, await generateCatalog(scale), 'p7', first);
  await timeImageCommands(bench);
  await timeFleetCommands(bench);
}

try {
  if (flags.bundles ?? flags.catalog) await timeGiven();
  else
    for (const { size, scale } of SIZES.slice(0, flags.usual ? 1 : 2))
      await timeGenerated(size, scale);
} finally {
  timings.print('Command');
}
