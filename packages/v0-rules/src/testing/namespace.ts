import { csv } from '@olm-ts/testing/objects';
import { viewNamespace } from '../subscription/namespace-view.ts';

export const NOW = new Date('2026-01-01T00:00:00Z');

export const group = (metadata = {}, spec = {}) => ({
  kind: 'OperatorGroup',
  metadata: { name: 'group', namespace: 'demo', ...metadata },
  spec,
});

/** `versions` are bundle names, oldest first. Each replaces the one before it in its package. */
export function catalog(versions = ['app.v1', 'app.v2'], problems = []) {
  const entries = versions.map((name) => {
    const [pkg, major] = name.split('.v');
    const version = `${major}.0.0`;
    const channels = { channel: 'stable', defaultChannel: 'stable' };
    const properties = [{ type: 'olm.package', value: { packageName: pkg, version } }];
    return {
      name,
      package: pkg,
      version,
      ...channels,
      replaces: `${pkg}.v${major - 1}`,
      properties,
    };
  });
  const source = {
    kind: 'CatalogSource',
    metadata: { name: 'catalog', namespace: 'olm', uid: 'catalog' },
    spec: {},
    status: { connectionState: { lastObservedState: 'READY' } },
  };
  return { source, catalog: { entries, packages: new Map(), problems } };
}

export const subscription = ({
  name = 'app',
  metadata = {},
  spec = {},
  status = undefined,
} = {}) => ({
  kind: 'Subscription',
  metadata: { name, namespace: 'demo', uid: name, generation: 1, ...metadata },
  spec: { name, source: 'catalog', sourceNamespace: 'olm', ...spec },
  status,
});

/** A CSV that a plan made, named `<package>.v<major>`. */
export function installedCsv(name = 'app.v1', status = { phase: 'Succeeded' }, needs = []) {
  const [packageName, major] = name.split('.v');
  const version = `${major}.0.0`;
  const properties = [
    { type: 'olm.package', value: { packageName, version } },
    ...needs.map((each) => ({
      type: 'olm.package.required',
      value: { packageName: each, versionRange: '>=0.0.0' },
    })),
  ];
  const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties }) };
  const metadata = { name, labels: { 'olm.managed': 'true' } };
  return csv(packageName, version, { namespace: 'demo', annotations, metadata, status });
}

/** The view of a sound namespace with nothing installed, but for `changes`. */
export const viewOf = (changes = {}) =>
  viewNamespace({
    namespace: 'demo',
    groups: [group()],
    catalogs: [catalog()],
    subscriptions: [subscription()],
    csvs: [],
    plans: [],
    hasCrd: () => true,
    planRetryMs: 60_000,
    now: NOW,
    ...changes,
  });
