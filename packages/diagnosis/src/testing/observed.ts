import { csv } from '@olm-ts/testing/objects';
const object = (kind, name, fields = {}, metadata = {}) => ({
  apiVersion: 'test/v1',
  kind,
  metadata: { name, namespace: 'demo', uid: `uid-${name}`, ...metadata },
  ...fields,
});

export const group = (name = 'group', fields = {}) => object('OperatorGroup', name, fields);

export const subscription = (status = {}) =>
  object('Subscription', 'app', {
    spec: { name: 'app', source: 'catalog', sourceNamespace: 'demo' },
    status,
  });

export const catalog = (status = { connectionState: { lastObservedState: 'READY' } }, spec = {}) =>
  object('CatalogSource', 'catalog', { spec, status });

export const plan = (status, spec = {}) =>
  object('InstallPlan', 'install-1', {
    spec: {
      clusterServiceVersionNames: ['app.v1'],
      approval: 'Automatic',
      approved: true,
      ...spec,
    },
    status,
  });

export const observedCsv = (status, name = 'app.v1') =>
  csv('app', '1.0.0', { metadata: { name, namespace: 'demo', uid: `uid-${name}` }, status });

export const deployment = (conditions = [], generation = 1) =>
  object(
    'Deployment',
    'app',
    {
      spec: { selector: { matchLabels: { app: 'app' } } },
      status: { observedGeneration: 1, conditions },
    },
    { labels: { 'olm.owner': 'app.v1' }, generation },
  );

export const pod = (status, metadata = {}) =>
  object('Pod', 'app-1', { status }, { labels: { app: 'app' }, ...metadata });

export const container = (fields) => ({
  containerStatuses: [
    { name: 'manager', image: 'registry.test/app:1', restartCount: 0, ...fields },
  ],
});

export const event = (reason, message, type = 'Warning') =>
  object('Event', 'event', { reason, message, type, involvedObject: { uid: 'uid-app-1' } });

/** A Subscription in a sound namespace that has not got anywhere yet. */
export const observed = (changes = {}) => ({
  subscription: subscription(),
  operatorGroups: [group()],
  catalogSource: catalog(),
  ...changes,
});

/** The same, with its plan complete and its CSV rolling out. */
export const rollingOut = (changes = {}) =>
  observed({
    subscription: subscription({ currentCSV: 'app.v1', installedCSV: 'app.v1' }),
    installPlan: plan({ phase: 'Complete' }),
    csv: observedCsv({ phase: 'Installing', reason: 'InstallWaiting', message: 'waiting' }),
    deployments: [deployment()],
    ...changes,
  });
