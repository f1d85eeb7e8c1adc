// An entry of its own, because only tests install the sandbox.
import { setTimeout as sleep } from 'node:timers/promises';
import { typeMeta, kinds, type KubeObject, type ObjectName, type ResourceType } from '@olm-ts/api';
import { installCrds, waitFor, type KubeClient } from '@olm-ts/kube';
import { startSandbox, type Sandbox, type SandboxOptions } from '@olm-ts/sandbox';
import { resourcesOf, type Operator } from './definition.ts';
import { roleObjects } from './manifests.ts';
import { permissionsOf } from './permissions.ts';
import { JSON_LINES, start, type OperatorOptions, type RunningOperator } from './start.ts';
import { apiObjectsOf } from './webhooks.ts';

const WAIT_MS = 60_000;
const host = '127.0.0.1';

/** An operator at work in a throwaway control plane. Its functions need no `this`. */
export interface OperatorSandbox extends AsyncDisposable {
  /** Connected as a cluster administrator. */
  readonly client: KubeClient;
  readonly sandbox: Sandbox;
  readonly running: RunningOperator;
  /** Resolves with an object once it exists and passes `check`, and fails after a minute. */
  readonly until: <T extends KubeObject>(
    type: ResourceType<T>,
    name: ObjectName,
    check?: (object: T) => unknown,
  ) => Promise<T>;
  readonly untilGone: (type: ResourceType, name: ObjectName) => Promise<void>;
  readonly stop: () => Promise<void>;
}

/**
 * Runs an operator in this process against a real API server, which calls its webhooks. It has only
 * the rights that its bundle would ask for, so a missing permission fails a test.
 */
export async function startInSandbox(
  operator: Operator,
  options: SandboxOptions & Pick<OperatorOptions, 'namespaces' | 'log'> = {},
): Promise<OperatorSandbox> {
  const { name } = operator;
  const crds = [...resourcesOf(operator).map(({ crd }) => crd), ...(options.crds ?? [])];
  const sandbox = await startSandbox({ ...options, crds });
  const { client } = sandbox;
  let started: RunningOperator | undefined;
  const stop = () => Promise.resolve(started?.stop()).finally(() => sandbox.stop());
  try {
    const { rules, clusterRules } = permissionsOf(operator);
    const user = { kind: 'User', name: `operator:${name}` };
    for (const object of roleObjects('ClusterRole', user.name, [...rules, ...clusterRules], user))
      await client.create(object);

    const { directory, caBundle } = await sandbox.webhookCertificate();
    const running = (started = await start(operator, {
      kubeconfig: await sandbox.kubeconfigFor(user.name),
      namespaces: options.namespaces ?? [],
      health: { port: 0, host },
      webhooks: { port: 0, host, certificateDirectory: directory },
      // A test's output has only what went wrong.
      log: options.log ?? { ...JSON_LINES, info: () => undefined },
      signal: new AbortController().signal,
    }));
    const api = apiObjectsOf(operator, (path) => ({
      url: `https://${host}:${running.webhookPort}${path}`,
      caBundle,
    }));
    await installCrds(client, api.crds);
    for (const configuration of api.configurations) await client.create(configuration);
    if (api.configurations.length > 0) await untilConfigured(client);
    await running.leading;

    const wait = <T extends KubeObject>(
      type: ResourceType<T>,
      name: ObjectName,
      check: (object?: T) => unknown,
    ) => waitFor(client, type, name, check, { signal: AbortSignal.timeout(WAIT_MS) });
    return {
      client,
      sandbox,
      running,
      until: async <T extends KubeObject>(
        type: ResourceType<T>,
        name: ObjectName,
        check: (object: T) => unknown = Boolean,
      ) => (await wait(type, name, (object) => object && check(object))) as T,
      untilGone: async (type, name) => void (await wait(type, name, (object) => !object)),
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop().catch(() => undefined);
    throw error;
  }
}

/**
 * The server acts on webhook configurations a moment after it stores them, in order. So one more of
 * each kind is added, which refuses whatever it is asked, and once they do the others work too.
 */
async function untilConfigured(client: KubeClient): Promise<void> {
  const name = 'probe.sandbox.olm-ts.dev';
  for (const type of [kinds.ValidatingWebhookConfiguration, kinds.MutatingWebhookConfiguration]) {
    const metadata = { name, namespace: 'default', labels: { [name]: type.plural } };
    const webhook = {
      name: `${type.plural}.${name}`,
      // There is no such Service, so the call fails before anything is dialled.
      clientConfig: { service: { namespace: 'default', name: 'absent-probe' } },
      objectSelector: { matchLabels: metadata.labels },
      rules: [
        { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] },
      ],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    await client.create({ ...typeMeta(type), metadata: { name }, webhooks: [webhook] });
    const probe = () => client.create({ ...typeMeta(kinds.ConfigMap), metadata }, { dryRun: true });
    while (await probe().catch(() => undefined)) await sleep(20);
    await client.delete(type, { name });
  }
}
