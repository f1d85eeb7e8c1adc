import type { CopiesReport } from '@olm-ts/run-bundle/inspect';
import type { Command } from 'commander';
import { withCluster } from '../cluster.ts';
import {
  addClusterFlags,
  addExamples,
  outputOption,
  type ClusterFlags,
  type OutputFlags,
} from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { formatBytes, formatTable, printResult } from '../terminal/output.ts';

export function addCopiesCommand(program: Command): void {
  const command = program
    .command('copies')
    .description('show what copied CSVs cost, and what each OLMConfig setting would save')
    .addOption(outputOption())
    .action(async (flags: ClusterFlags & OutputFlags) => {
      const { reportCopies } = await import('@olm-ts/run-bundle/inspect');
      const report = await withCluster(flags, (client) =>
        reportCopies(client, { signal: interruptSignal() }),
      );
      printResult(flags, report, describeCopies);
    });
  addExamples(addClusterFlags(command), {
    'Compare the settings': 'copies',
    'Get exact byte counts': 'copies -o json',
  });
}

function describeCopies(report: CopiesReport): string {
  const { operators, total, disabled, selector, detail, appliedDetail } = report;
  const note = [
    appliedDetail &&
      `\ncopiedCSVDetail is ${detail}${detail === 'Auto' ? `, which is ${appliedDetail} here` : ''}.`,
    selector && '\nOperators that serve all namespaces are copied only to selected ones.',
    disabled && '\nCopies of operators that serve all namespaces are disabled.',
  ]
    .filter(Boolean)
    .join('');
  if (total.copies === 0) return `There are no copied CSVs.${note}`;

  const perOperator = formatTable(
    ['NAMESPACE', 'CSV', 'COPIES', 'SIZE', 'AS CONSOLE', 'AS MINIMAL'],
    operators.map(({ namespace, name, copies, bytes }) => [
      namespace,
      name,
      copies,
      ...[bytes.now, bytes.Console, bytes.Minimal].map(formatBytes),
    ]),
  );
  const { now, ...under } = total.bytes;
  const setting = (name: string, bytes: number, tenantsSee: string) => {
    return [name, formatBytes(bytes), `${Math.round(100 - (100 * bytes) / now)}%`, tenantsSee];
  };
  const perSetting = formatTable(
    ['SETTING', 'SIZE', 'SAVES', 'TENANTS SEE'],
    [
      setting('copiedCSVDetail: Console', under.Console, 'lists, detail pages and forms'),
      setting('copiedCSVDetail: Minimal', under.Minimal, 'lists'),
      setting(
        'disableCopiedCSVs: true',
        under.disabled,
        'global operators only in protected namespaces',
      ),
    ],
  );
  const summary = `Copies: ${total.copies}, holding ${formatBytes(now)} of JSON.${note}`;
  return [perOperator, summary, perSetting, 'copiedCSVDetail needs the olm-ts controller.'].join(
    '\n\n',
  );
}
