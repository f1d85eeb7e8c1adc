import { kinds } from '@olm-ts/api';
import { operatorGroup, useOlmCluster } from '@olm-ts/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyOperator, CSV, object, writesDuring } from '../operator-group/testing/operators.ts';

const cluster = useOlmCluster(
  { protectedNamespaces: ['kube-public'] },
  { controllerManager: false },
);

const tenant = fc.nat(2);
const operator = fc.nat(1);
const team = fc.constantFrom('red', 'blue');
const scope = fc.oneof(fc.constant('all'), team, fc.uniqueArray(tenant, { minLength: 1 }));
const change = fc.oneof(
  { weight: 3, arbitrary: fc.record({ do: fc.constant('label'), tenant, team }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('target'), operator, scope }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('toggleCsv'), operator }) },
  fc.record({ do: fc.constant('deleteCopy'), operator, tenant }),
  fc.record({ do: fc.constant('disable'), disabled: fc.boolean() }),
  fc.record({ do: fc.constantFrom('restart', 'settle') }),
);

/** Makes changes in namespaces of its own, and keeps its own account of what should follow. */
function world(id) {
  const { client } = cluster;
  const teams = new Map();
  const operators = [0, 1].map((i) => ({ name: `op${i}-${id}`, home: `ops${i}-${id}` }));
  const tenantName = (index) => `tenant${index}-${id}`;
  const csvName = ({ name }) => `${name}.v1.0.0`;
  let isDisabled = false;

  const actions = {
    async label({ tenant, team }) {
      teams.set(tenantName(tenant), team);
      await client.apply(
        object(kinds.Namespace, tenantName(tenant), undefined, {}, { [id]: team }),
      );
    },
    async target({ operator, scope }) {
      operators[operator].scope = scope;
      const selector = { selector: { matchLabels: { [id]: scope } } };
      const chosen = Array.isArray(scope) ? { targetNamespaces: scope.map(tenantName) } : selector;
      await client.apply(
        operatorGroup(
          operators[operator].home,
          scope === 'all' ? { upgradeStrategy: 'Default' } : chosen,
        ),
      );
    },
    async toggleCsv({ operator }) {
      const each = operators[operator];
      const name = { name: csvName(each), namespace: each.home };
      each.installed = !each.installed;
      if (each.installed) return applyOperator(cluster, each.home, each.name);
      await client.delete(CSV, name);
      await cluster.until(CSV, name, (live) => !live);
    },
    deleteCopy: ({ operator, tenant }) =>
      client.delete(CSV, { name: csvName(operators[operator]), namespace: tenantName(tenant) }),
    async disable({ disabled }) {
      isDisabled = disabled;
      const spec = { features: { disableCopiedCSVs: disabled } };
      await client.apply(object(kinds.OLMConfig, 'cluster', undefined, { spec }));
    },
    restart: () => cluster.restart(),
    settle: () => cluster.settle(),
  };

  function expected({ installed, scope, home }, namespaces) {
    if (!installed) return { copies: [], roles: [], bindings: [] };
    if (scope === 'all') {
      const copies = isDisabled ? ['kube-public'] : namespaces.filter((name) => name !== home);
      return { copies, roles: ['cluster'], bindings: ['cluster'] };
    }
    const serves = (name) =>
      Array.isArray(scope) ? scope.map(tenantName).includes(name) : teams.get(name) === scope;
    const targets = namespaces.filter(serves);
    return { copies: targets, roles: targets, bindings: targets };
  }

  async function observed(each) {
    const places = (objects) =>
      objects
        .map(({ metadata }) => metadata.namespace ?? 'cluster')
        .filter((name) => name !== each.home);
    const owned = async (...types) => {
      const labelSelector = `olm.owner=${csvName(each)}`;
      return places(
        (await Promise.all(types.map((type) => client.list(type, { labelSelector })))).flat(),
      );
    };
    const copies = await client.list(CSV, { labelSelector: `olm.copiedFrom=${each.home}` });
    expect(copies.filter(({ status }) => status?.phase !== 'Succeeded')).toEqual([]);
    return {
      copies: places(copies).sort(),
      roles: await owned(kinds.Role, kinds.ClusterRole),
      bindings: await owned(kinds.RoleBinding, kinds.ClusterRoleBinding),
    };
  }

  async function check() {
    const namespaces = (await client.list(kinds.Namespace))
      .map(({ metadata }) => metadata.name)
      .sort();
    const wanted = operators.map((each) => expected(each, namespaces));
    await expect.poll(() => Promise.all(operators.map(observed))).toEqual(wanted);
  }

  return { operators, actions, check };
}

test('random changes to namespaces, groups and CSVs settle on exactly the right copies and roles', async () => {
  let runs = 0;
  const property = fc.asyncProperty(
    fc.tuple(scope, scope),
    fc.array(change, { minLength: 8, maxLength: 16 }),
    async (scopes, changes) => {
      const { operators, actions, check } = world(`run${++runs}`);
      await actions.disable({ disabled: false });
      for (const [operator, { home }] of operators.entries()) {
        await cluster.client.create(object(kinds.Namespace, home));
        await actions.target({ operator, scope: scopes[operator] });
        await actions.toggleCsv({ operator });
      }
      for (const each of changes) await actions[each.do](each);
      await check();
      expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);

      for (const [operator, { installed }] of operators.entries()) {
        if (installed) await actions.toggleCsv({ operator });
      }
      await check();
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 6, endOnFailure: true });
});
