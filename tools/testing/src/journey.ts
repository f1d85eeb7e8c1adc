import { setTimeout as sleep } from 'node:timers/promises';
import { findCondition, kinds, resourceType, typeMeta, V1_LABELS, v1Kinds } from '@olm-ts/api';
import { bundle } from './catalogs.ts';
import { catalogSource, pushCatalog } from './images.ts';
import { crd, csv, operatorGroup, READ_CONFIG_MAPS, subscription } from './objects.ts';

const { ClusterServiceVersion: CSV, Subscription } = kinds;
const READ_NODES = [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }];

/** An operator with a CRD, both kinds of RBAC, a webhook, a plain manifest and a dependency. */
function operator(id, version, replaces = undefined, { standsAlone = false } = {}) {
  const widgets = crd(`${id}.test`, { versions: replaces ? ['v1', 'v2'] : ['v1'] });
  const webhook = {
    type: 'ValidatingAdmissionWebhook',
    generateName: `check.${id}.test`,
    deploymentName: id,
    containerPort: 443,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [
      { operations: ['CREATE'], apiGroups: [`${id}.test`], apiVersions: ['*'], resources: ['*'] },
    ],
  };
  const settings = {
    ...typeMeta(kinds.ConfigMap),
    metadata: { name: 'settings' },
    data: { version },
  };
  const built = csv(id, version, {
    replaces,
    owns: [widgets],
    permissions: READ_CONFIG_MAPS,
    clusterPermissions: READ_NODES,
    webhookdefinitions: [webhook],
  });
  const value = { packageName: `${id}-lib`, versionRange: '>=1.0.0' };
  return bundle(
    built,
    [widgets, settings],
    standsAlone ? [] : [{ type: 'olm.package.required', value }],
  );
}

/**
 * One operator's life, from images in a test registry. Every name in it holds `id`, which is also its
 * namespace. Each stage has an `act`, which asks for it, and a check that it is `done`.
 */
export function journey(client, registry, id, { allNamespaces = false } = {}) {
  const at = (name) => ({ name, namespace: id });
  const [v1, v2] = [`${id}.v1.0.0`, `${id}.v2.0.0`];
  const namespaces = [id, `${id}-target`];
  const widgetType = resourceType(`${id}.test/v1`, 'Widget', 'Namespaced');
  const firstBundles = [bundle(csv(`${id}-lib`)), operator(id, '1.0.0')];

  async function publish(bundles, tag) {
    const image = await pushCatalog(registry, bundles, `${id}:${tag}`);
    await client.apply(catalogSource(id, { image }));
  }
  const isGone = async (type, name) => !(await client.get(type, at(name), { metadataOnly: true }));
  const isReady = ({ status }) => findCondition(status?.conditions, 'Ready')?.status === 'True';
  async function runs(name) {
    const all = await client.list(Subscription, { namespace: id });
    return all.length === 2 && all.every(isReady) && all[0].status.installedCSV === name;
  }

  return {
    id,
    namespaces,
    widgetType,
    stages: ['install', 'upgrade', 'uninstall'],
    install: {
      async act() {
        for (const name of namespaces)
          await client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });
        await client.apply(
          operatorGroup(id, allNamespaces ? {} : { targetNamespaces: namespaces }),
        );
        await publish(firstBundles, '1');
        await client.apply(subscription(id, id, { deletionPolicy: 'Uninstall' }));
      },
      done: () => runs(v1),
    },
    upgrade: {
      async act() {
        await client.apply({ ...typeMeta(widgetType), metadata: at('precious') });
        await publish([...firstBundles, operator(id, '2.0.0', v1)], '2');
      },
      done: async () => (await runs(v2)) && isGone(CSV, v1),
    },
    uninstall: {
      act: () => client.delete(Subscription, at(id)),
      done: async () => (await isGone(Subscription, id)) && isGone(CSV, v2),
    },
    /** Deletes what an uninstall leaves on purpose. */
    clear: {
      async act() {
        await client.delete(kinds.CustomResourceDefinition, { name: `widgets.${id}.test` });
        for (const name of namespaces) await client.delete(kinds.Namespace, { name });
      },
      async done() {
        for (const name of namespaces) if (!(await isGone(kinds.Namespace, name))) return false;
        for (const name of [`${id}.${id}`, `${id}-lib.${id}`])
          await client.delete(kinds.Operator, { name });
        return true;
      },
    },
  };
}

/**
 * The same operator as a ClusterExtension, which is handed to a Subscription and back as from Git.
 * A stage fails if a conversion has replaced one of its objects.
 */
export function extensionJourney(client, registry, id) {
  const { ClusterCatalog, ClusterExtension } = v1Kinds;
  const base = journey(client, registry, id);
  const { namespaces, widgetType } = base;
  const watchNamespace = namespaces[1];
  const at = { name: id, namespace: id };
  const [v1, v2] = [`${id}.v1.0.0`, `${id}.v2.0.0`];
  const first = operator(id, '1.0.0', undefined, { standsAlone: true });
  const second = operator(id, '2.0.0', v1, { standsAlone: true });

  async function publish(bundles, tag) {
    const ref = await pushCatalog(registry, bundles, `${id}:${tag}`);
    const spec = { source: { type: 'Image', image: { ref } } };
    await client.apply({ ...typeMeta(ClusterCatalog), metadata: { name: id }, spec });
    return ref;
  }
  function request(annotations = undefined) {
    const selector = { matchLabels: { [V1_LABELS.catalogName]: id } };
    const spec = {
      namespace: id,
      source: { sourceType: 'Catalog', catalog: { packageName: id, selector } },
      config: { configType: 'Inline', inline: { watchNamespace } },
    };
    return client.apply({
      ...typeMeta(ClusterExtension),
      metadata: { name: id, annotations },
      spec,
    });
  }
  const extension = () => client.get(ClusterExtension, { name: id });
  const isReady = (object) => findCondition(object?.status?.conditions, 'Ready')?.status === 'True';
  const runs = (live, name) => isReady(live) && live.status.install.bundle.name === name;

  let image, uids;
  async function keepsItsObjects() {
    const local = [kinds.Deployment, kinds.Service, kinds.Secret, kinds.ServiceAccount];
    const lists = await Promise.all([
      ...local.map((type) => client.list(type, { namespace: id })),
      client.list(kinds.RoleBinding, { namespace: watchNamespace }),
      client.list(kinds.ClusterRoleBinding),
      client.list(kinds.ValidatingWebhookConfiguration),
    ]);
    const now = lists
      .flat()
      .filter(({ metadata }) => metadata.name.includes(id))
      .map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`);
    const lost = (uids ??= now).filter((each) => !now.includes(each));
    if (lost.length > 0) throw new Error(`A conversion has lost ${lost.join(', ')}`);
    return true;
  }

  return {
    ...base,
    otherTypes: [ClusterExtension],
    stages: ['install', 'toV0', 'toV1', 'upgrade', 'uninstall'],
    install: {
      async act() {
        for (const name of namespaces)
          await client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });
        image = await publish([first], '1');
        await request();
      },
      done: async () => runs(await extension(), v1) && keepsItsObjects(),
    },
    toV0: {
      async act() {
        await client.apply({ ...typeMeta(widgetType), metadata: { ...at, name: 'precious' } });
        await client.apply(catalogSource(id, { image }));
        await client.apply(operatorGroup(id, { targetNamespaces: [watchNamespace] }));
        await request({ 'olm.convert': 'to-v0' });
        await client.apply(subscription(id, id, { deletionPolicy: 'Uninstall' }));
      },
      done: async () =>
        !(await extension()) && isReady(await client.get(Subscription, at)) && keepsItsObjects(),
    },
    toV1: {
      act: () => request({ 'olm.convert': 'to-v1' }),
      done: async () => runs(await extension(), v1) && keepsItsObjects(),
    },
    upgrade: {
      act: () => publish([first, second], '2'),
      done: async () => runs(await extension(), v2),
    },
    uninstall: {
      act: () => client.delete(ClusterExtension, { name: id }),
      done: async () => !(await extension()),
    },
    clear: {
      act: () => client.delete(ClusterCatalog, { name: id }).then(base.clear.act),
    },
  };
}

/** Resolves once `check` holds, and rejects after three minutes. */
export async function reach(what, check) {
  const deadline = Date.now() + 180_000;
  while (!(await check())) {
    if (Date.now() > deadline) throw new Error(`${what} did not finish`);
    await sleep(200);
  }
}
