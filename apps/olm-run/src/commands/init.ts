import type { Command } from 'commander';
import { addExamples, outputOption, type OutputFlags } from '../flags.ts';
import { printResult } from '../terminal/output.ts';

export function addInitCommand(program: Command): void {
  const command = program
    .command('init')
    .description('Start an operator in TypeScript, with its tests')
    .argument('<directory>', 'where to write it')
    .option('--name <name>', "name of the operator and its package (default: the directory's)")
    .option('--group <domain>', 'API group of its kind', 'example.com')
    .addOption(outputOption())
    .action(async (directory: string, flags: OutputFlags & { name?: string; group: string }) => {
      const { initOperator } = await import('@olm-ts/authoring');
      printResult(
        flags,
        { ok: true, ...(await initOperator(directory, flags)) },
        ({ name }) =>
          `Wrote the operator ${name} to ${directory}. There, run "npm install" and "npm test".`,
      );
    });
  addExamples(command, { 'In a new directory': 'init website --group example.org' });
}
