import { kinds, typeMeta, type OperatorGroup } from '@olm-ts/api';
import { crd, csv } from '@olm-ts/testing/objects';

export const WIDGET = 'Widget.v1.example.test';
export const ALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'];

export function group(
  namespace: string,
  spec: OperatorGroup['spec'] = {},
  apis?: string,
): OperatorGroup {
  const annotations = apis === undefined ? undefined : { 'olm.providedAPIs': apis };
  const metadata = { name: 'group', namespace, uid: `uid-${namespace}`, annotations };
  return { ...typeMeta(kinds.OperatorGroup), metadata, spec };
}

interface CsvOptions {
  version?: string;
  modes?: string[];
  /** The `olm.targetNamespaces` with which it has Succeeded. */
  runningFor?: string;
  created?: string;
}

/** A CSV that owns one version of Widget. */
export function widgetOwner(namespace: string, options: CsvOptions = {}) {
  const { version = 'v1', modes = ALL_MODES, runningFor, created } = options;
  const annotations = runningFor === undefined ? undefined : { 'olm.targetNamespaces': runningFor };
  return csv('widgets', '1', {
    metadata: { namespace, annotations, creationTimestamp: created },
    installModes: modes.map((type) => ({ type, supported: true })),
    owns: [crd('example.test', { versions: [version] })],
    status: annotations && { phase: 'Succeeded' },
  });
}
