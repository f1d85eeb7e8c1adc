import { formatJUnit, testBundle, type TestOptions, type TestReport } from '@olm-ts/authoring/test';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult } from '../terminal/output.ts';
import { createProgress, withProgress } from '../terminal/progress.ts';

type Flags = CommonFlags &
  RegistryFlags &
  Pick<TestOptions, 'from' | 'crds' | 'apply' | 'installMode'> & { indexImage?: string };

export async function testUpgrades(source: string, flags: Flags): Promise<void> {
  const { from, crds, apply, installMode, namespace } = flags;
  const progress = createProgress();
  const report = await withProgress(progress, () =>
    testBundle(source, {
      ...{ from, crds, apply, installMode, namespace },
      index: flags.indexImage,
      pull: pullOptionsOf(flags),
      timeoutMs: flags.timeout,
      signal: interruptSignal(),
      onProgress: progress.report,
      onCase: ({ failures }) => progress.end(failures.length > 0 ? 'failed' : 'done'),
    }),
  );
  printResult(flags, report, flags.output === 'junit' ? formatJUnit : describeReport);
  if (!report.passed) process.exitCode = 1;
}

function describeReport({ cases }: TestReport): string {
  return cases
    .flatMap(({ name, failures, notes }) => [
      `${failures.length > 0 ? 'FAIL' : 'ok  '} ${name}`,
      ...[...failures, ...notes.map((note) => `Note: ${note}`)].map((text) =>
        text.replace(/^/gm, '     '),
      ),
    ])
    .join('\n');
}
