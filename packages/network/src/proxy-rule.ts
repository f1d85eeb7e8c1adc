import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';

/** A proxy is set wrongly, or refused to carry a connection. The message never holds its login. */
export class ProxyError extends Error {
  override readonly name = 'ProxyError';
}

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];

/** Reads a proxy's address. `setting` names where it came from, for errors. */
export function parseProxy(address: string, setting: string): URL {
  const proxy = URL.parse(address.includes('://') ? address : `http://${address}`);
  if (proxy?.hostname && SCHEMES.includes(proxy.protocol)) return proxy;
  throw new ProxyError(`${setting} is not an http://, https:// or socks5:// URL`);
}

/** For a message about a connection: ` through the proxy …` without its login, or `''`. */
export function throughProxy(proxy: URL | undefined): string {
  return proxy ? ` through the proxy ${proxy.protocol}//${proxy.host}` : '';
}

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]$/, '$1');

function isInRange(address: string, network: string, bits?: number): boolean {
  const width = isIP(network) === 6 ? 128 : 32;
  if (!isIP(address) || (bits ?? width) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, familyOf(network));
  return range.check(address, familyOf(address));
}

/** Whether one entry of `NO_PROXY` covers a host and port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (isIP(network)) return isInRange(host, network, Number(bits));

  const [, name = entry, wantedPort] = /^(\[.*\]|[^:]*):(\d*)$/.exec(entry) ?? [];
  if (!name || (wantedPort && wantedPort !== port)) return false;
  if (isIP(withoutBrackets(name))) return isInRange(host, withoutBrackets(name));
  const domain = domainToASCII(name.replace(/^\*?\./, ''));
  if (!domain || isIP(host)) return false;
  return host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name));
}

const ALWAYS_DIRECT = ['127.0.0.0/8', '::1'];

/**
 * The proxy that Go, and so kubectl, Docker and Podman, would use for a URL: that in `HTTPS_PROXY`
 * or `HTTP_PROXY`, unless `NO_PROXY` covers the host or it is this machine.
 * @throws ProxyError if the variable holds no proxy's address.
 */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const read = (name: string) => env[name] || env[name.toLowerCase()] || '';
  const isSecure = url.protocol === 'https:';
  const variable = isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const host = withoutBrackets(url.hostname);
  if (!read(variable) || host === 'localhost') return undefined;
  const port = url.port || (isSecure ? '443' : '80');
  const direct = [...ALWAYS_DIRECT, ...read('NO_PROXY').split(',')];
  if (direct.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return parseProxy(read(variable), variable);
}
