import { clientNodeCredentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { kubeconfigEndpoint } from './kubeconfig-endpoint.ts';
import { missingContext, sectionOf, USER } from './kubeconfig.ts';

/**
 * What is read from a `KubeConfig` of `@kubernetes/client-node`. That class has private members, so
 * naming it would refuse the `KubeConfig` of every release but one.
 */
export interface KubeConfigLike {
  readonly currentContext: string;
  readonly contexts: readonly { readonly name: string }[];
  getContextObject(name: string): { cluster: string; namespace?: string | undefined } | null;
  getCurrentCluster(): {
    readonly server: string;
    readonly caData?: string | undefined;
    readonly caFile?: string | undefined;
    readonly skipTLSVerify?: boolean | undefined;
    readonly tlsServerName?: string | undefined;
    readonly proxyUrl?: string | undefined;
  } | null;
  getCurrentUser(): {
    readonly name?: string | undefined;
    readonly token?: string | undefined;
    readonly exec?: unknown;
    readonly impersonateUser?: string | null | undefined;
  } | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}

/** The endpoint of a `KubeConfig`'s current context. `dropped` is what its user had in the file. */
export function clientNodeEndpoint(config: KubeConfigLike, dropped?: object): Promise<Endpoint> {
  return kubeconfigEndpoint('the kubeconfig', () => {
    const context = config.getContextObject(config.currentContext);
    const names = config.contexts.map(({ name }) => name);
    if (!context) throw missingContext(config.currentContext, names);
    const cluster = config.getCurrentCluster();
    const { token, exec, impersonateUser } = config.getCurrentUser() ?? {};
    // Unlike kubectl, client-node lets `skipTLSVerify` stand beside an authority.
    const trust = cluster?.skipTLSVerify ? undefined : cluster;
    const fields = {
      server: cluster?.server,
      'certificate-authority': trust?.caData ? undefined : trust?.caFile,
      'certificate-authority-data': trust?.caData,
      'insecure-skip-tls-verify': cluster?.skipTLSVerify,
      'tls-server-name': cluster?.tlsServerName,
      'proxy-url': cluster?.proxyUrl,
    };
    return {
      clusterName: context.cluster,
      namespace: context.namespace,
      cluster: { fields, file: '' },
      user: { fields: sectionOf(USER, { ...dropped, token, exec, as: impersonateUser }), file: '' },
      login: clientNodeCredentials(config),
    };
  });
}
