import { kinds, typeMeta } from '@olm-ts/api';
import { componentLabels } from '@olm-ts/installer';
import { operatorGroup, subscription } from '@olm-ts/testing';

export const CSV = kinds.ClusterServiceVersion;

/** A namespace with an OperatorGroup, and short ways to act on the objects in it. */
export async function tenant(cluster, { global = false, group = {} } = {}) {
  const { client } = cluster;
  const namespace = await cluster.namespace();
  const targets = global ? {} : { targetNamespaces: [namespace] };
  const named = (name) => ({ name, namespace });
  const create = (object) =>
    client.create({ ...object, metadata: { ...object.metadata, namespace } });
  const until = (type, name, check = undefined) => cluster.until(type, named(name), check);
  const reaches = (name, phase, reason = undefined) =>
    until(CSV, name, (live) => {
      const status = live?.status;
      return status?.phase === phase && (!reason || status.reason === reason);
    });
  async function createGroup() {
    const { metadata } = await create(operatorGroup(namespace, { ...targets, ...group }));
    // Two watches have no order, and a CSV that is seen before its group fails once.
    return until(kinds.OperatorGroup, metadata.name, (live) => live.status);
  }

  return {
    namespace,
    group: group && (await createGroup()),
    create,
    until,
    reaches,
    get: (type, name) => client.get(type, named(name)),
    patch: (type, name, patch) => client.patch(type, named(name), patch),
    delete: (type, name) => client.delete(type, named(name)),
    gone: (type, name) => until(type, name, (live) => live === undefined),
    labelled: (type) =>
      client.list(type, {
        labelSelector: `olm.owner.kind=${CSV.kind},olm.owner.namespace=${namespace}`,
      }),

    async install(csv) {
      await create(csv);
      return reaches(csv.metadata.name, 'Succeeded');
    },

    /** Creates an account and gives it `rules`, as a person would: without OLM's labels. */
    async account(name, rules) {
      await create({ ...typeMeta(kinds.Role), metadata: { name }, rules });
      await create({
        ...typeMeta(kinds.RoleBinding),
        metadata: { name },
        roleRef: { apiGroup: kinds.Role.group, kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace }],
      });
      await create({ ...typeMeta(kinds.ServiceAccount), metadata: { name } });
    },

    /** Subscribes to `name`, and returns a function that marks a CSV as coming from there. */
    async subscribe(name, config = undefined) {
      await create(subscription(namespace, name, { config }));
      const labels = componentLabels(name, namespace);
      return (csv) => ({ ...csv, metadata: { ...csv.metadata, labels } });
    },
  };
}

export const history = (csv) =>
  csv.status.conditions.map(({ phase, reason }) => `${phase}/${reason}`);

export const deploymentSpecOf = (csv) => csv.spec.install.spec.deployments[0].spec;

/** What the engine writes from now on, through a restart and until it has settled again. */
export async function writesAfterRestart(cluster) {
  await cluster.settle();
  const before = cluster.writes.length;
  await cluster.restart();
  await cluster.settle();
  return cluster.writes.slice(before);
}
