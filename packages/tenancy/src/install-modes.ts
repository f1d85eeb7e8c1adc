import type { ClusterServiceVersion } from '@olm-ts/api';
import type { TenancyProblem } from './problem.ts';
import type { Targets } from './targets.ts';

/** The `type` of an entry in a CSV's `installModes`. */
type InstallMode = 'AllNamespaces' | 'OwnNamespace' | 'SingleNamespace' | 'MultiNamespace';

/** The install modes that an operator in `namespace` must support to serve `targets`. */
function requiredInstallModes(namespace: string, targets: Targets): InstallMode[] {
  if (targets === 'all') return ['AllNamespaces'];
  const own = targets.includes(namespace);
  if (targets.length > 1) return own ? ['MultiNamespace', 'OwnNamespace'] : ['MultiNamespace'];
  return [own ? 'OwnNamespace' : 'SingleNamespace'];
}

/** Why an operator with these install modes cannot serve `targets` from `namespace`, if so. */
export function checkInstallModes(
  installModes: ClusterServiceVersion['spec']['installModes'] = [],
  namespace: string,
  targets: Targets,
): TenancyProblem | undefined {
  if (targets !== 'all' && targets.length === 0) {
    return {
      reason: 'NoTargetNamespaces',
      message: 'no targetNamespaces are matched operatorgroups namespace selection',
      remedy:
        `Give the OperatorGroup in ${namespace} a valid selector that some namespace matches, ` +
        'or list namespaces in its spec.targetNamespaces, where an empty name is not allowed.',
    };
  }

  const types = installModes.map(({ type }) => type);
  const repeated = types.find((type, index) => types.indexOf(type) !== index);
  if (repeated !== undefined) {
    return {
      reason: 'InvalidInstallModes',
      message: `InstallMode list contains duplicates, cannot make set: ${repeated} is repeated`,
      remedy: 'Use a version of the operator that lists each type once in spec.installModes.',
    };
  }

  const supported = installModes.filter((mode) => mode.supported).map(({ type }) => type);
  const missing = requiredInstallModes(namespace, targets).find((m) => !supported.includes(m));
  if (!missing) return undefined;
  const watched = {
    AllNamespaces: 'all namespaces',
    OwnNamespace: 'own namespace',
    SingleNamespace: 'one namespace',
    MultiNamespace: `${targets.length} namespaces`,
  }[missing];
  return {
    reason: 'UnsupportedOperatorGroup',
    message: `${missing} InstallModeType not supported, cannot configure to watch ${watched}`,
    remedy: supported.length
      ? `Change the targets of the OperatorGroup in ${namespace} to fit ${supported.join(' or ')}, ` +
        'or install in a namespace whose group does.'
      : 'Use a version of the operator that supports an install mode; this one supports none.',
  };
}
