import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { expect, test } from 'vitest';
import {
  groupOf,
  installLastRelease,
  OLM_NAMESPACE,
  olmRun,
  openCluster,
  pushBundle,
  pushCatalog,
  unique,
} from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;

/** Installs 1.0.0 by hand approval, and leaves the plan for 2.0.0 waiting. */
async function installWithPlanWaiting(namespace: string, catalogNamespace: string) {
  const name = unique('waiting');
  const webhooks = [{ path: '/stamp', group: groupOf(name), resource: 'widgets' }];
  const bundles = [
    await pushBundle(programs, { name, webhooks }),
    await pushBundle(programs, { name, webhooks, version: '2.0.0' }),
  ];
  const runnable = catalogNamespace !== OLM_NAMESPACE;
  const image = await pushCatalog(programs, bundles, { runnable });
  await cluster.applyCatalog(catalogNamespace, name, { image });
  await client.create({
    ...typeMeta(kinds.Subscription),
    metadata: { namespace, name },
    spec: {
      name,
      source: name,
      sourceNamespace: catalogNamespace,
      channel: 'stable',
      startingCSV: `${name}.v1.0.0`,
      installPlanApproval: 'Manual',
    },
  });

  const plansFor = async (version: string) =>
    (await client.list(kinds.InstallPlan, { namespace })).filter(
      ({ spec, status }) =>
        status?.phase && spec.clusterServiceVersionNames.includes(`${name}.v${version}`),
    );
  async function approve(version: string) {
    await expect.poll(() => plansFor(version)).toHaveLength(1);
    const [plan] = await plansFor(version);
    await client.patch(kinds.InstallPlan, plan!.metadata, { spec: { approved: true } });
  }
  await approve('1.0.0');
  await cluster.untilInstalled(namespace, name);
  await expect.poll(() => plansFor('2.0.0')).toHaveLength(1);
  const [{ metadata: plan }] = await plansFor('2.0.0');
  return { namespace, name, plan, approve, plansFor };
}

async function installWithConverter() {
  const name = unique('converting');
  const namespace = await cluster.newNamespace('converting', null);
  await client.create({ ...typeMeta(kinds.OperatorGroup), metadata: { namespace, name: 'all' } });
  const bundle = await pushBundle(programs, {
    name,
    aggregatedApi: true,
    apiVersions: ['v1', 'v2'],
  });
  const image = await pushCatalog(programs, [bundle], { runnable: false });
  await cluster.subscribe(namespace, await cluster.applyCatalog(OLM_NAMESPACE, name, { image }));
  await cluster.untilInstalled(namespace, name);
  return { namespace, name };
}

/** What changes when an operator is rolled out again, or its container restarts. */
async function incarnationOf({ namespace, name }: { namespace: string; name: string }) {
  const { metadata, spec } = (await client.get(kinds.Deployment, { namespace, name }))!;
  const labelSelector = Object.entries(spec!.selector.matchLabels!)[0]!.join('=');
  const pods = await client.list(kinds.Pod, { namespace, labelSelector });
  expect(pods).toHaveLength(1);
  const [{ metadata: pod, status }] = pods;
  return [metadata.uid, spec!.template, pod.uid, status!.containerStatuses![0]!.restartCount];
}

test('an upgrade from the last release restarts no operator, and its waiting plans still install', async () => {
  // So that the release starts from its own CRDs.
  await olmRun('olm', 'uninstall', '--delete-operators');
  await installLastRelease();
  const [global, own] = [await cluster.newNamespace('global'), await cluster.newNamespace('own')];
  const operators = await Promise.all([
    installWithPlanWaiting(global, OLM_NAMESPACE),
    installWithPlanWaiting(own, own),
    installWithConverter(),
  ]);
  const before = await Promise.all(operators.map(incarnationOf));

  const upgrade = await olmRun('olm', 'install', '--image', programs.controller);
  expect(upgrade.exitCode, upgrade.stderr).toBe(0);
  for (const operator of operators) {
    // The last release did not write this field, so the new controller has been here.
    const status = async () => (await client.get(kinds.Subscription, operator))?.status;
    await expect.poll(status).toMatchObject({ runningVersion: '1.0.0' });
    expect(findCondition((await status())?.conditions, 'Ready')?.status).toBe('True');
  }
  expect(await Promise.all(operators.map(incarnationOf))).toEqual(before);

  for (const { namespace, name, plan, approve, plansFor } of [operators[0], operators[1]]) {
    await approve('2.0.0');
    await cluster.untilInstalled(namespace, name, '2.0.0');
    expect(await plansFor('2.0.0')).toMatchObject([
      { metadata: { uid: plan.uid }, status: { phase: 'Complete' } },
    ]);
  }
  // By now the controller has had time for anything that it would do late.
  expect(await incarnationOf(operators[2])).toEqual(before[2]);
}, 480_000);
