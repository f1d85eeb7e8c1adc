import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, importCommonJs, type ConnectOptions } from '@olm-ts/kube';
import { createManager, type Running } from '../manager.ts';
import type { Logger } from '../runtime.ts';
import { terminationSignal } from '../termination.ts';
import { defineCaches } from './caches.ts';
import type { Operator } from './definition.ts';
import { controllerOf } from './kind-controller.ts';
import { upgradeableController } from './upgradeable.ts';
import { startWebhookServer, type WebhookServerOptions } from './webhook-server.ts';
import { handlersOf } from './webhooks.ts';

export const HEALTH_PORT = 8080;
/** A Service sends calls to a pod for a moment after that was told to stop. */
const DRAIN_MS = 3000;

/** How to run an operator. The defaults suit a pod under OLM. */
export interface OperatorOptions extends Pick<ConnectOptions, 'kubeconfig' | 'context'> {
  /** By default those in `WATCH_NAMESPACE`, which OLM sets to the targets. None means all. */
  readonly namespaces?: readonly string[] | undefined;
  /** Where `/healthz`, `/readyz` and `/metrics` answer. Default port 8080, on every address. */
  readonly health?: { readonly port?: number; readonly host?: string } | undefined;
  /** False serves none, as on a laptop that the cluster cannot reach. */
  readonly webhooks?: WebhookServerOptions | false | undefined;
  /** False reconciles without holding the Lease. */
  readonly leaderElection?: boolean | undefined;
  /** By default, lines of JSON on standard output. */
  readonly log?: Logger | undefined;
  /** Stops the operator. Without one, SIGTERM and SIGINT do, and a failure sets the exit code. */
  readonly signal?: AbortSignal | undefined;
}

/** An operator that was started. */
export interface RunningOperator extends Pick<Running, 'leading' | 'stopped' | 'idle' | 'stop'> {
  readonly healthPort: number;
  readonly webhookPort: number | undefined;
}

function logAt(level: string) {
  const plain = (_: string, value: unknown) =>
    value instanceof Error ? (value.stack ?? value.message) : value;
  return (fields: object, msg: string) =>
    console.log(JSON.stringify({ level, time: new Date(), ...fields, msg }, plain));
}

export const JSON_LINES: Logger = {
  debug: () => undefined,
  info: logAt('info'),
  warn: logAt('warn'),
  error: logAt('error'),
};

const portOf = (server: Server) => (server.address() as AddressInfo).port;

function controllersOf(operator: Operator, namespaces: readonly string[], home: string) {
  const known: Parameters<typeof defineCaches>[3] = new Map();
  const all = operator.controllers.map((declared) => ({
    declared,
    caches: defineCaches(declared, operator.name, namespaces, known),
  }));
  const blocking = all.filter(({ declared }) => 'blocksUpgrade' in declared);
  const name = process.env.OPERATOR_CONDITION_NAME;
  return [
    ...all.map(({ declared, caches }) => controllerOf(declared, operator.name, caches)),
    ...(name && blocking.length > 0
      ? [upgradeableController({ name, namespace: home }, blocking)]
      : []),
  ];
}

/**
 * Runs an operator: webhooks, health and metrics on every replica, and controllers on the one that
 * leads. It resolves once the servers answer.
 */
export async function start(
  operator: Operator,
  options: OperatorOptions = {},
): Promise<RunningOperator> {
  const { name } = operator;
  const { kubeconfig, context, webhooks = {}, log = JSON_LINES } = options;
  const namespaces = options.namespaces ?? process.env.WATCH_NAMESPACE?.match(/[^,\s]+/g) ?? [];
  const served = await importCommonJs(() => import('../metrics/index.ts'));
  const metrics = served.createControllerMetrics(name.replaceAll('-', '_').replace(/^\d/, '_$&'));
  const client = await connect({
    ...{ kubeconfig, context, userAgent: name, fieldValidation: 'Strict' },
    onResponse: metrics.onResponse,
    onWarning: (warning) => log.warn({ warning }, 'the API server sent a warning'),
  });
  const signal = options.signal ?? terminationSignal();
  const { runtime, ...manager } = createManager({
    client,
    name,
    log,
    signal,
    telemetry: metrics.telemetry,
  });

  let health: Server | undefined;
  let webhookServer: Server | undefined;
  async function close(): Promise<void> {
    if (webhookServer && process.env.KUBERNETES_SERVICE_HOST) await sleep(DRAIN_MS);
    if (webhookServer) await once(webhookServer.close(), 'close');
    health?.close().closeAllConnections();
    client.close();
  }

  try {
    const handlers = handlersOf(operator, runtime);
    if (webhooks && handlers.size > 0)
      webhookServer = await startWebhookServer(handlers, webhooks, log);
    // Ready does not wait for the caches: they may need this pod's converter, through its Service.
    health = await served.startHealthServer(
      { port: HEALTH_PORT, ...options.health },
      metrics,
      () => !runtime.signal.aborted,
    );
    const running = await manager.start({
      controllers: [controllersOf(operator, namespaces, client.namespace)],
      lease: options.leaderElection === false ? undefined : { name, namespace: client.namespace },
    });
    metrics.observe(running);
    log.info({ namespaces: namespaces.length > 0 ? namespaces : 'all' }, 'started');

    const stopped = running.stopped.finally(close);
    stopped.catch((err: unknown) => {
      log.error({ err }, 'the operator failed');
      if (!options.signal) process.exitCode = 1;
    });
    return {
      leading: running.leading,
      stopped,
      idle: () => running.idle(),
      stop: () => running.stop().finally(() => stopped),
      healthPort: portOf(health),
      webhookPort: webhookServer && portOf(webhookServer),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
