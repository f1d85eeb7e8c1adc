import http from 'node:http';
import https from 'node:https';
import { importCommonJs } from './import-commonjs.ts';
import { proxyFor } from './proxy-rule.ts';
import { createTrust } from './trust.ts';

export interface AgentOptions extends https.AgentOptions {
  /** The default is `proxyFor(url)`. */
  readonly proxy?: URL | undefined;
  /** Says whom to trust, if the proxy itself speaks TLS. The default is the system's store. */
  readonly proxyTrust?: (() => https.AgentOptions['secureContext']) | undefined;
}

/**
 * An agent for requests to the origin of `url`, through its proxy if it has one. Without a
 * `secureContext` it trusts the system's store. `lookup` is used only where there is no proxy.
 * @throws ProxyError
 */
export async function createAgent(url: URL, options: AgentOptions = {}): Promise<http.Agent> {
  const { proxy = proxyFor(url), proxyTrust = createTrust, lookup, ...given } = options;
  const isSecure = url.protocol === 'https:';
  // Reading the system's store takes 50 ms, and is of no use where no certificate is checked.
  const trust = () => createTrust(given.rejectUnauthorized === false ? { ca: [] } : {});
  const settings = isSecure ? { ...given, secureContext: given.secureContext ?? trust() } : given;
  if (!proxy) return new (isSecure ? https : http).Agent({ ...settings, lookup });

  const { createProxyAgent } = await importCommonJs(() => import('./proxy-agents.ts'));
  const proxyContext = proxy.protocol === 'https:' ? proxyTrust() : undefined;
  return createProxyAgent(url, proxy, settings, proxyContext);
}
