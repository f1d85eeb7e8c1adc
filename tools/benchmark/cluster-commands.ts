// The commands that work on a cluster. Each group gets a sandbox of its own.
import { kinds, typeMeta, type ResourceType } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { readBundle } from '@olm-ts/bundle';
import { extensionApi } from '@olm-ts/extensions';
import { waitFor } from '@olm-ts/kube';
import { startOlm } from '@olm-ts/lifecycle';
import { addExtensionCrds } from '@olm-ts/run-bundle/removal';
import { startSandbox, type Sandbox } from '@olm-ts/sandbox';
import type { CommandBench } from './command-bench.ts';
import { numbered, pushOperators, withRegistry } from './inputs.ts';

async function withSandbox(work: (sandbox: Sandbox, where: string[]) => Promise<void>) {
  const sandbox = await startSandbox({ crds: olmCrds() });
  try {
    await create(sandbox, kinds.Namespace, { name: 'olm' });
    await work(sandbox, ['--kubeconfig', sandbox.kubeconfig]);
  } finally {
    await sandbox.stop();
  }
}

async function withController({ client }: Sandbox, registries: string[], work: () => unknown) {
  const settings = { insecureRegistries: registries };
  const olm = await startOlm({ client, settings, otherApi: extensionApi() });
  try {
    await olm.leading;
    await work();
  } finally {
    await olm.stop();
  }
}

function create(
  { client }: Sandbox,
  type: ResourceType,
  metadata: { name: string; namespace?: string; labels?: Record<string, string> },
  spec: object = {},
) {
  return client.create({ ...typeMeta(type), metadata, spec });
}

export async function timeBundleRuns(bench: CommandBench, first: string, second: string) {
  if (!bench.wants('bundle', 'diff', 'bundle-upgrade', 'cleanup')) return;
  const { package: name } = await readBundle(first);
  await withSandbox((sandbox, cluster) =>
    withController(sandbox, [], () =>
      bench.repeat(async (run) => {
        const where = [...cluster, '-n', `run-${run}`];
        await bench.step('bundle', [first, '--create-namespace', ...where]);
        await bench.step('diff, of a bundle', [second, ...where]);
        await bench.step('bundle-upgrade', [second, ...where]);
        await bench.step('cleanup --delete-crds', [name, ...where]);
      }),
    ),
  );
}

const FLEET_COMMANDS = ['install', 'list', 'explain', 'copies', 'report', 'gather', 'permissions']
  .concat(['diff', 'approve', 'rollback', 'convert', 'uninstall'])
  .concat(['install', 'status', 'migrate', 'uninstall'].map((name) => `olm ${name}`));

/** On a cluster that has five operators at scale 1, each in its own namespace, besides the one that is timed. */
export async function timeFleetCommands(bench: CommandBench): Promise<void> {
  if (!bench.wants(...FLEET_COMMANDS)) return;
  const others = numbered('other', 5 * bench.scale);
  await withRegistry((registry) =>
    withSandbox(async (sandbox, cluster) => {
      const { catalog } = await pushOperators(registry, ['greeter', ...others], ['0.1.0', '0.2.0']);
      await addExtensionCrds({ client: sandbox.client, signal: AbortSignal.timeout(60_000) });
      await withController(sandbox, [registry.host], async () => {
        const source = { name: 'catalog', namespace: 'olm' };
        await create(sandbox, kinds.CatalogSource, source, { sourceType: 'grpc', image: catalog });
        await Promise.all(others.map((name) => subscribe(sandbox, name)));
        await timeOperatorCommands(bench, sandbox, cluster);
      });
      await timeOlmCommands(bench, sandbox, cluster);
    }),
  );
}

async function subscribe(sandbox: Sandbox, name: string): Promise<void> {
  const metadata = { name, namespace: name };
  await create(sandbox, kinds.Namespace, { name });
  await create(sandbox, kinds.OperatorGroup, metadata, { targetNamespaces: [name] });
  await create(sandbox, kinds.Subscription, metadata, {
    name,
    source: 'catalog',
    sourceNamespace: 'olm',
  });
  await untilRunning(sandbox, name);
}

function untilRunning({ client }: Sandbox, name: string) {
  return waitFor(
    client,
    kinds.Subscription,
    { name, namespace: name },
    (live) => live?.status?.runningVersion === '0.2.0',
  );
}

async function timeOperatorCommands(bench: CommandBench, sandbox: Sandbox, cluster: string[]) {
  const { client } = sandbox;
  const where = [...cluster, '-n', 'greeter'];
  const pulling = [...where, '--use-http'];
  const subscription = { name: 'greeter', namespace: 'greeter' };
  const unpin = (installPlanApproval: string) =>
    client.patch(kinds.Subscription, subscription, {
      spec: { version: null, installPlanApproval },
    });

  await bench.step('install', ['greeter@0.1.0', '--create-namespace', ...pulling]);
  await bench.time('list', ...where);
  await bench.time('list -A', ...cluster);
  await bench.time('explain', 'greeter', ...where);
  await bench.time('explain -A', ...cluster);
  await bench.time('copies', ...cluster);
  await bench.time('report --no-cache', ...cluster, '--use-http');
  await bench.time('gather', ...cluster);
  await bench.time('permissions', 'greeter', ...pulling);

  await unpin('Manual');
  await waitFor(
    client,
    kinds.Subscription,
    subscription,
    (live) => live?.status?.state === 'UpgradePending',
  );
  await bench.time('diff, of a plan', 'greeter', ...pulling);
  await bench.step('approve', ['greeter', ...pulling]);
  await untilRunning(sandbox, 'greeter');
  await bench.step('rollback', ['greeter', ...where]);
  await bench.step('convert --to v1', ['greeter', ...pulling]);
  await bench.step('convert --to v0', ['greeter', ...cluster, '--use-http']);
  await bench.step('uninstall', ['greeter', ...where]);
}

/** The sandbox runs no pod, so two Deployments stand for upstream's OLM. */
async function timeOlmCommands(bench: CommandBench, sandbox: Sandbox, cluster: string[]) {
  if (!bench.wants('olm install', 'olm status', 'olm migrate', 'olm uninstall')) return;
  const image = ['--image', 'registry.example/olm-ts:1'];
  await bench.step('olm install', [...image, '--no-default-catalog', ...cluster]);
  await bench.time('olm status', ...cluster);
  await bench.step('olm uninstall', cluster);

  const account = { name: 'olm-operator-serviceaccount', namespace: 'olm' };
  await sandbox.client.apply({ ...typeMeta(kinds.ServiceAccount), metadata: account });
  for (const name of ['olm-operator', 'catalog-operator']) {
    const labels = { app: name };
    const containers = [{ name, image: 'registry.example/upstream:1' }];
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    await create(sandbox, kinds.Deployment, { name, namespace: 'olm', labels }, spec);
  }
  await bench.time('olm migrate --dry-run', ...image, ...cluster);
  await bench.step('olm migrate', [...image, ...cluster]);
}
