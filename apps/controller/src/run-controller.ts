import type { AddressInfo } from 'node:net';
import { kinds, OLM_WRITER, ownerReferenceTo, whyUnsupported } from '@olm-ts/api';
import { extensionApi } from '@olm-ts/extensions';
import { startHealthServer } from '@olm-ts/controller-kit/metrics';
import { connect, isNotFound, toError, untilReachable, type KubeClient } from '@olm-ts/kube';
import { DEFAULT_SETTINGS, readConfig, startOlm, type Olm } from '@olm-ts/lifecycle';
import { createMetrics } from '@olm-ts/lifecycle/metrics';
import {
  certificateSecretName,
  startPackageServer,
  type PackageServer,
} from '@olm-ts/package-server';
import {
  addExtensionCrds,
  ensureGuard,
  isDeployed,
  leaveIfRemoved,
} from '@olm-ts/run-bundle/removal';
import { pino, stdTimeFunctions, type Logger } from 'pino';
import manifest from '../package.json' with { type: 'json' };
import { settingsOf, type ControllerFlags } from './flags.ts';

/** Within a pod's grace period of 30 s. */
const LEAVE_LIMIT_MS = 25_000;

/** Runs until `signal` aborts, and resolves with the exit code. */
export async function runController(flags: ControllerFlags, signal: AbortSignal): Promise<number> {
  const log = pino({
    level: flags.logLevel,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  try {
    await serve(flags, log, signal);
  } catch (error) {
    if (!signal.aborted) {
      const remedy = isNotFound(error)
        ? ` Apply OLM's CRDs, and create namespace ${flags.namespace}.`
        : '';
      log.fatal({ err: error }, toError(error).message + remedy);
      return 1;
    }
  }
  log.info('stopped');
  return 0;
}

async function serve(flags: ControllerFlags, log: Logger, signal: AbortSignal): Promise<void> {
  const settings = settingsOf(flags, DEFAULT_SETTINGS);
  const metrics = createMetrics();
  const client = await connect({
    ...OLM_WRITER,
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    onResponse: metrics.onResponse,
    onWarning: (warning) => log.warn({ warning }, 'the API server sent a warning'),
  });
  let isInstalled = false;
  let ready = false;
  const health = await startHealthServer(
    { port: flags.port },
    metrics,
    () => ready && !signal.aborted,
  );
  let olm: Olm | undefined;
  let packages: PackageServer | undefined;
  try {
    const { port } = health.address() as AddressInfo;
    log.info({ version: manifest.version, server: client.server, port, settings }, 'starting');
    const onError = (err: Error) => log.warn({ err }, `waiting for the API server: ${err.message}`);
    const patiently = <T>(work: () => Promise<T>) => untilReachable(work, { signal, onError });
    // A login that is refused ends the process here, with the cause.
    const { gitVersion } = await patiently(() => client.serverVersion({ signal }));
    const unsupported = whyUnsupported(gitVersion);
    if (unsupported) throw new Error(unsupported);
    // Only the manifests give this flag. A controller that runs in another way is not theirs to remove.
    if (flags.ownerClusterRole)
      isInstalled = await patiently(() => isDeployed({ client, signal }, flags.namespace));
    // No reconciler needs these, so only readiness waits for them.
    const prepared =
      isInstalled &&
      Promise.all([
        patiently(() => ensureGuard(client, flags.namespace, signal)).catch((err: unknown) =>
          log.warn({ err }, 'the policy that guards against an unsafe removal could not be made'),
        ),
        patiently(() => addExtensionCrds({ client, signal })).catch((err: unknown) =>
          log.warn({ err }, "the CRDs of OLM v1's API could not be added"),
        ),
      ]);
    const otherApi = extensionApi({
      pullSecrets: flags.globalPullSecret,
      catalogServer: flags.packageService
        ? {
            port: flags.catalogPort,
            certificateSecret: certificateSecretName(flags.packageService),
          }
        : undefined,
    });
    olm = await startOlm({ client, settings, otherApi, log, telemetry: metrics.telemetry, signal });
    metrics.observe(olm);
    const started = olm;
    packages = await patiently(() => servePackages(flags, client, started, log));
    await prepared;
    ready = true;
    log.info('ready');
    await olm.stopped;
  } finally {
    await Promise.allSettled([olm?.stop(), packages?.stop()]);
    if (isInstalled && signal.aborted) await leave(client, flags.namespace, log);
    client.close();
    health.close().closeAllConnections();
  }
}

async function leave(client: KubeClient, namespace: string, log: Logger): Promise<void> {
  try {
    const signal = AbortSignal.timeout(LEAVE_LIMIT_MS);
    if (await leaveIfRemoved({ client, signal }, namespace))
      log.info('took the finalizers off, because the controller was removed');
  } catch (err) {
    log.warn({ err }, 'if the controller was removed, "olm-run olm uninstall" finishes that');
  }
}

async function servePackages(
  flags: ControllerFlags,
  client: KubeClient,
  { catalogs, runtime }: Olm,
  log: Logger,
): Promise<PackageServer | undefined> {
  const { packageService: serviceName, packagePort: port, ownerClusterRole } = flags;
  if (!serviceName) return undefined;
  const { signal } = runtime;
  const { namespace, globalCatalogNamespace } = runtime.settings;
  const owner =
    ownerClusterRole &&
    (await client.get(kinds.ClusterRole, { name: ownerClusterRole }, { signal }));
  return startPackageServer({
    ...{ client, catalogs, namespace, globalCatalogNamespace, serviceName, port, signal },
    readConfig: () => readConfig(runtime),
    ownerReferences: owner ? [ownerReferenceTo(owner)] : undefined,
    onError: (err) => log.warn({ err }, 'the package API met an error'),
    onRegistration: (message) => log.info(message),
  });
}
