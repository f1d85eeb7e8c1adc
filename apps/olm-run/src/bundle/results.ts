import { describeTargets, type CleanupResult, type RunResult } from '@olm-ts/run-bundle';
import { formatTable } from '../terminal/output.ts';

const OUTCOMES: Record<RunResult['action'], string> = {
  install: 'is installed',
  resume: 'is installed',
  reinstall: 'is installed afresh',
  upgrade: 'has replaced the installed version',
  none: 'was already installed',
};

export function describeRun(result: RunResult, { sandbox = false } = {}): string {
  const { csv, action, namespace, targets, dependencies, home, objects } = result;
  const rows = objects.map(({ kind, name }) => [kind, name]);
  return [
    sandbox && `\n${formatTable(['KIND', 'NAME'], rows)}\n`,
    `${csv} ${OUTCOMES[action]} in namespace ${namespace}, and serves ${describeTargets(targets)}.`,
    dependencies.length > 0 && `Installed with it: ${dependencies.join(', ')}.`,
    sandbox &&
      "The sandbox has a real API server, but its pods are simulated: the operator's code did not run.",
    !sandbox &&
      home === 'none' &&
      'The cluster has no OLM, so the operator is unmanaged: nothing repairs it or renews its ' +
        'certificates until a controller is installed with "olm-run olm install".',
  ]
    .filter(Boolean)
    .join('\n');
}

export function describeCleanup(result: CleanupResult): string {
  const { package: name, namespace, deleted, crds } = result;
  const lines = [
    ...deleted.map(({ kind, name }) => `${kind.toLowerCase()} "${name}" deleted`),
    ...crds.map(({ name, deleted, resources }) => {
      const count = `${resources ?? 'its'} custom resource${resources === 1 ? '' : 's'}`;
      return `customresourcedefinition "${name}" ${deleted ? 'deleted' : 'kept'}, with ${count}`;
    }),
  ];
  if (deleted.length > 0 || crds.some((crd) => crd.deleted)) return lines.join('\n');
  return [
    `package "${name}" not found in namespace ${namespace}: nothing to delete`,
    ...lines,
  ].join('\n');
}
