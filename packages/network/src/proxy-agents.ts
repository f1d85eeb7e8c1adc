import type { Agent, ClientRequest } from 'node:http';
import type { AgentOptions } from 'node:https';
import { checkServerIdentity, type PeerCertificate, type SecureContext } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { ProxyError } from './proxy-rule.ts';

type Target = Parameters<HttpsProxyAgent<string>['connect']>[1];

/** As in Go, HTTPS is tunnelled, plain HTTP is forwarded, and the proxy resolves names. */
export function createProxyAgent(
  url: URL,
  proxy: URL,
  settings: AgentOptions,
  proxyContext: SecureContext | undefined,
): Agent {
  const { keepAlive, maxSockets, timeout, rejectUnauthorized, secureContext, servername } =
    settings;
  const pool = { keepAlive, maxSockets };
  const toProxy = { ...pool, timeout, rejectUnauthorized, secureContext: proxyContext };
  // These agents apply their own options to the proxy, and only a request's to the server.
  const secured = (target: Target) => ({
    ...target,
    ...{ secureContext, rejectUnauthorized: rejectUnauthorized ?? true },
    ...(servername !== undefined && { servername }),
    checkServerIdentity: (_: string, certificate: PeerCertificate) =>
      (settings.checkServerIdentity ?? checkServerIdentity)(
        servername || (target.host ?? ''),
        certificate,
      ),
  });

  class SocksAgent extends SocksProxyAgent {
    override connect(request: ClientRequest, target: Target) {
      return super.connect(request, secured(target));
    }
  }

  class TunnelAgent extends HttpsProxyAgent<string> {
    override async connect(request: ClientRequest, target: Target) {
      let status = 0;
      request.once('proxyConnect', (answer: { statusCode: number }) => {
        status = answer.statusCode;
      });
      const socket = await super.connect(request, secured(target));
      if (status === 200) return socket;
      // The library would pass the proxy's refusal off as the server's answer.
      socket.destroy();
      const verdict = status === 407 ? 'wants a valid login' : 'refused the connection';
      throw new ProxyError(`the proxy ${verdict}, HTTP ${status}`);
    }
  }

  // The SOCKS agent gets no `timeout`, which it would apply to quiet watches too.
  if (proxy.protocol.startsWith('socks'))
    return new SocksAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), pool);
  return url.protocol === 'https:'
    ? new TunnelAgent(proxy, toProxy)
    : new HttpProxyAgent(proxy, toProxy);
}
