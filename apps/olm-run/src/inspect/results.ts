import {
  formatDiagnosis,
  type Approval,
  type Explanation,
  type ListedOperator,
  type Notice,
} from '@olm-ts/run-bundle/inspect';
import { formatTable } from '../terminal/output.ts';
import { describeDiff } from './diff-text.ts';

const describeNotice = ({ type, reason }: Notice) =>
  type === 'UpgradeHeld' && reason ? `${type} (${reason})` : type;

export function describeOperators(operators: readonly ListedOperator[]): string {
  if (operators.length === 0) return 'No operators found.';
  const hasNotices = operators.some(({ notices, extension }) => notices.length > 0 || extension);
  return formatTable(
    ['NAMESPACE', 'PACKAGE', 'CSV', 'STATUS', 'UPGRADE', ...(hasNotices ? ['NOTES'] : [])],
    operators.map(
      ({ namespace, package: name = '-', csv, running, status, upgrade, notices, extension }) => [
        namespace,
        name,
        csv ? `${csv}${running ? '' : ' (not running)'}` : '-',
        status,
        upgrade && `${upgrade.csv}${upgrade.awaitsApproval ? ' (waits for approval)' : ''}`,
        [
          ...(extension ? [`ClusterExtension ${extension}`] : []),
          ...notices.map(describeNotice),
        ].join(', '),
      ],
    ),
  );
}

export function describeExplanation(explanation: Explanation): string {
  const { namespace, subscription, extension, installedCsv, runningCsv, diagnosis, notes } =
    explanation;
  const subject = extension
    ? `ClusterExtension ${extension}`
    : `Subscription ${namespace}/${subscription}`;
  const runs = runningCsv ? `${runningCsv} is running.` : 'No version is running.';
  const verdict = diagnosis
    ? `${subject} is ${diagnosis.certain ? 'blocked' : 'waiting'}. ${runs}\n${formatDiagnosis(diagnosis)}`
    : `${subject} is ready: ${runningCsv ?? installedCsv} has succeeded.`;
  return [verdict, ...notes].join('\n');
}

export function describeExplanations(all: readonly Explanation[]): string {
  const noteworthy = all.filter(({ ready, notes }) => !ready || notes.length > 0);
  const ready = all.filter((each) => each.ready).length;
  return [...noteworthy.map(describeExplanation), `Ready: ${ready} of ${all.length}.`].join('\n\n');
}

export function describeApproval(
  { installPlan, extension, csvs, operators = [], notCompared }: Approval,
  all?: boolean,
): string {
  return [
    notCompared ?? describeDiff({ operators }, all),
    extension
      ? `Approved the upgrade of ClusterExtension ${extension} to ${csvs.join(', ')}.`
      : `Approved InstallPlan ${installPlan}, which installs ${csvs.join(', ')}.`,
  ].join('\n\n');
}
