import {
  kinds,
  type KubeObject,
  type ObjectName,
  type OwnerReference,
  type ResourceType,
} from '@olm-ts/api';
import { Informer, WorkQueue, type KubeClient } from '@olm-ts/kube';
import { AUTHENTICATION_CONFIG, frontProxyOf } from './http/front-proxy.ts';
import { Gatekeeper } from './http/gatekeeper.ts';
import { createHandler } from './http/handler.ts';
import { TlsServer } from './http/tls-server.ts';
import { certificateSecretName, PACKAGE_API_SERVICE } from './names.ts';
import { allowanceReader, type ReadConfig } from './packages/allowance-reader.ts';
import { PackageIndex, type Catalogs } from './packages/package-index.ts';
import { readAhead } from './packages/read-ahead.ts';
import { Registration } from './registration/registration.ts';
import { sharedCertificate } from './registration/shared-certificate.ts';

const RENEWAL_CHECK_MS = 86_400_000;
const LEAVE_TIMEOUT_MS = 5000;

export interface PackageServerOptions {
  readonly client: KubeClient;
  readonly catalogs: Catalogs;
  /** Every namespace sees the catalogs of this one. */
  readonly globalCatalogNamespace: string;
  /** Gives the OLMConfig, for its package policy. By default, each request reads it from the cluster. */
  readonly readConfig?: ReadConfig;
  /** The namespace of the Service. */
  readonly namespace: string;
  /** A Service whose first port leads to `port` of every replica. */
  readonly serviceName: string;
  readonly port: number;
  /** The address to listen on. By default, all of them. */
  readonly host?: string;
  /** Cluster-scoped owners for the APIService and the Secret, so that both go with an uninstall. */
  readonly ownerReferences?: OwnerReference[];
  /** Aborting it is the same as calling `stop`. */
  readonly signal?: AbortSignal;
  /** Receives failures that the server outlives. */
  readonly onError?: (error: Error) => void;
  /** Told when the APIService is registered or withdrawn, and why it is not registered. */
  readonly onRegistration?: (message: string) => void;
}

export interface PackageServer {
  readonly port: number;
  /** Stops serving. The last replica to stop withdraws the APIService, so close the client after. */
  stop(): Promise<void>;
}

/** Serves the PackageManifest API, and registers it for as long as the API server can reach it. */
export async function startPackageServer(options: PackageServerOptions): Promise<PackageServer> {
  const { client, namespace, serviceName, onError = () => {}, onRegistration = () => {} } = options;
  const { ownerReferences } = options;
  const installation = { client, service: { namespace, name: serviceName }, ownerReferences };
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);

  const gatekeeper = new Gatekeeper(client);
  const index = new PackageIndex(
    options.catalogs,
    options.globalCatalogNamespace,
    onError,
    allowanceReader(client, signal, options.readConfig),
  );
  const server = new TlsServer(createHandler(index, gatekeeper, onError));
  const registration = new Registration(installation, onRegistration);
  const queue = new WorkQueue({ concurrency: 1, onError });
  const watch = <T extends KubeObject>(type: ResourceType<T>, { namespace, name }: ObjectName) => {
    const informer = new Informer(client, type, {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      onError,
    });
    informer.onChange(() => queue.add(PACKAGE_API_SERVICE));
    return informer;
  };
  const config = watch(kinds.ConfigMap, AUTHENTICATION_CONFIG);
  const apiService = watch(kinds.APIService, { name: PACKAGE_API_SERVICE });
  const secret = watch(kinds.Secret, { namespace, name: certificateSecretName(serviceName) });

  async function configureTls() {
    const certificate = await sharedCertificate(installation, signal);
    gatekeeper.frontProxy = frontProxyOf(config.list()[0]);
    server.configure(certificate, gatekeeper.frontProxy?.ca);
    return certificate;
  }

  async function reconcile() {
    const { ca } = await configureTls();
    const waitMs = await registration.reconcile(apiService.list()[0], ca, signal);
    return { requeueAfterMs: waitMs ?? RENEWAL_CHECK_MS };
  }

  async function serve() {
    queue.add(PACKAGE_API_SERVICE);
    readAhead(index, options.catalogs, signal).catch(onError);
    await queue.run(reconcile, signal);
    await registration.leave(AbortSignal.timeout(LEAVE_TIMEOUT_MS)).catch(onError);
    server.close();
  }

  try {
    await Promise.all([config, apiService, secret].map((informer) => informer.start(signal)));
    await configureTls();
    const port = await server.listen(options.port, options.host);
    const served = serve();
    return {
      port,
      stop() {
        stopping.abort();
        return served;
      },
    };
  } catch (error) {
    stopping.abort();
    throw error;
  }
}
