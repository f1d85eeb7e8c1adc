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
          `Wrote the operator ${name} to ${directory}. The olm-ts packages are not published yet, so ` +
          'give "npm install" their tarballs there, as docs/write-an-operator.md shows. Then run "npm test".',
      );
    });
  addExamples(command, { 'In a new directory': 'init website --group example.org' });
}
