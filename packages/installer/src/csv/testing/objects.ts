import { keyOf, kinds, labelledOwner, typeMeta } from '@olm-ts/api';
import { EMPTY_CLUSTER } from '../../render/install.ts';

export const NOW = new Date('2030-01-01T00:00:00Z');

/** The CSV `name` in namespace `ns`, with one Deployment, `app`. The rest goes into its spec. */
export function csv(name = 'app.v1', options = {}) {
  const { pod = {}, container = {}, strategy = {}, metadata, status, ...spec } = options;
  const containers = [{ name: 'manager', image: 'example.test/app', ...container }];
  const template = { metadata: { labels: { app: 'app' } }, spec: { containers, ...pod } };
  const deployments = [
    { name: 'app', spec: { selector: { matchLabels: { app: 'app' } }, template } },
  ];
  return {
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { name, namespace: 'ns', uid: `uid-${name}`, ...metadata },
    spec: {
      displayName: name,
      install: { strategy: 'deployment', spec: { deployments, ...strategy } },
      ...spec,
    },
    status,
  };
}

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
    ...EMPTY_CLUSTER,
    get,
    account: (name) => get(kinds.ServiceAccount, name),
    labelledFor: (type, namespace) =>
      ofKind(type).filter(
        ({ metadata }) => labelledOwner(metadata, 'ClusterServiceVersion')?.namespace === namespace,
      ),
    ...rest,
  };
}
