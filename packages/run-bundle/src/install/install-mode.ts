import { isDnsLabel, type ClusterServiceVersion } from '@olm-ts/api';
import { checkInstallModes, type Targets } from '@olm-ts/tenancy';
import { invalidOption, RunError } from '../errors.ts';

const USAGE = 'AllNamespaces, OwnNamespace, SingleNamespace=<name> or MultiNamespace=<name>,<name>';

export function checkNamespaceName(name: string): void {
  if (isDnsLabel(name)) return;
  throw invalidOption(
    `"${name}" cannot name a namespace. Use up to 63 lower-case letters, digits and dashes.`,
  );
}

/** The namespaces that an `--install-mode` value asks an operator in `namespace` to serve. */
export function parseInstallMode(text: string, namespace: string): Targets {
  const invalid = (why: string) => invalidOption(`--install-mode ${text}: ${why}`);
  const [, mode, list] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  if (mode === 'AllNamespaces' || mode === 'OwnNamespace') {
    if (list !== undefined) throw invalid(`${mode} takes no namespaces. Remove "=${list}".`);
    return mode === 'AllNamespaces' ? 'all' : [namespace];
  }
  if ((mode !== 'SingleNamespace' && mode !== 'MultiNamespace') || !list) {
    throw invalid(`use ${USAGE}.`);
  }
  const targets = [...new Set(list.split(',').map((name) => name.trim()))].sort();
  targets.forEach(checkNamespaceName);
  if (mode === 'SingleNamespace' && targets.length > 1) {
    throw invalid('it takes one namespace. Use MultiNamespace for several.');
  }
  if (mode === 'SingleNamespace' && targets[0] === namespace) {
    throw invalid("that is the operator's own namespace. Use OwnNamespace.");
  }
  return targets;
}

/** The targets of a new OperatorGroup: those asked for, or else the widest that all CSVs support. */
export function chooseTargets(
  csvs: readonly ClusterServiceVersion[],
  namespace: string,
  asked: Targets | undefined,
): Targets {
  const candidates: Targets[] = asked ? [asked] : ['all', [namespace]];
  const fitting = candidates.find((targets) =>
    csvs.every(({ spec }) => !checkInstallModes(spec.installModes, namespace, targets)),
  );
  if (fitting) return fitting;

  const support = csvs.map(({ metadata, spec }) => {
    const modes = (spec.installModes ?? [])
      .filter((mode) => mode.supported)
      .map(({ type }) => type);
    return `${metadata.name} supports ${modes.join(', ') || 'no install mode'}`;
  });
  const wanted = asked ? describeTargets(asked) : 'all namespaces or only its own';
  throw new RunError(
    'INSTALL_MODE',
    `The operator cannot serve ${wanted}: ${support.join('; ')}. ` +
      `Give a supported --install-mode (${USAGE}), or change the CSV's spec.installModes.`,
  );
}

export function describeTargets(targets: Targets): string {
  if (targets === 'all') return 'all namespaces';
  return targets.length === 0 ? 'no namespace' : `namespace ${targets.join(', ')}`;
}
