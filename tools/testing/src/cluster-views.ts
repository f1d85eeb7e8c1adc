import { keyOf, kinds, labelledOwner } from '@olm-ts/api';
import { csv } from './objects.ts';

export const NOW = new Date('2030-01-01T00:00:00Z');

/** The CSV `name` in namespace `ns`, with one Deployment, `app`. The rest goes into its spec. */
export const appCsv = (name = 'app.v1', { metadata, container, ...options } = {}) =>
  csv('app', '1.0.0', {
    installModes: undefined,
    ...options,
    metadata: { name, namespace: 'ns', uid: `uid-${name}`, ...metadata },
    container: { image: 'example.test/app', ...container },
  });

export function webhook(fields = {}) {
  return {
    type: 'ValidatingAdmissionWebhook',
    generateName: 'check.example.test',
    deploymentName: 'app',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...fields,
  };
}

export const owning = (name = 'widgets.example.test') => ({
  customresourcedefinitions: { owned: [{ name, version: 'v1', kind: 'Widget' }] },
});

/** A cluster that holds `objects`. */
export function viewOf(objects, rest = {}) {
  const ofKind = ({ kind }) => objects.filter((object) => object.kind === kind);
  const get = (type, name) => ofKind(type).find(({ metadata }) => keyOf(metadata) === keyOf(name));
  return {
    certificate: () => undefined,
    serves: () => false,
    rbac: { bindings: () => [], rules: () => undefined },
    get,
    account: (name) => get(kinds.ServiceAccount, name),
    labelledFor: (type, namespace) =>
      ofKind(type).filter(
        ({ metadata }) => labelledOwner(metadata, 'ClusterServiceVersion')?.namespace === namespace,
      ),
    ...rest,
  };
}
