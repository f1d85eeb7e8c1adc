import { expect, test } from 'vitest';
import { proxyFor, throughProxy } from './proxy-rule.ts';

const hostFor = (url, env) => proxyFor(new URL(url), env)?.host;

test.each([
  ['10.96.0.0/16', 'https://10.96.0.1', 'direct'],
  ['10.96.0.0/16', 'https://10.97.0.1', 'proxy'],
  ['10.96.3.4/16', 'https://10.96.0.1', 'direct'],
  ['10.96.0.0/33', 'https://10.96.0.0', 'proxy'],
  ['10.0.0.0/8', 'https://ten.test', 'proxy'],
  ['fd00::/8', 'https://[fd00::1]:6443', 'direct'],
  ['fd00:0::1', 'https://[fd00::1]:6443', 'direct'],
  ['[fd00::1]:443', 'https://[fd00::1]:6443', 'proxy'],
  ['10.0.0.1:443', 'https://10.0.0.1', 'direct'],
  ['0.1', 'https://10.0.0.1', 'proxy'],
  ['corp.test', 'https://corp.test', 'direct'],
  ['corp.test', 'https://api.corp.test', 'direct'],
  ['corp.test', 'https://notcorp.test', 'proxy'],
  ['.corp.test', 'https://corp.test', 'proxy'],
  ['*.corp.test', 'https://api.corp.test', 'direct'],
  ['*corp.test', 'https://api.corp.test', 'proxy'],
  ['corp.test:6443', 'https://corp.test', 'proxy'],
  ['a.test, CORP.test:6443 ,', 'https://corp.test:6443', 'direct'],
  ['bücher.test', 'https://xn--bcher-kva.test', 'direct'],
  ['a.test,*', 'https://corp.test', 'direct'],
  [',.,:443', 'https://corp.test', 'proxy'],
  ['', 'https://localhost:6443', 'direct'],
  ['', 'https://127.1.2.3', 'direct'],
  ['', 'https://[::1]', 'direct'],
])('NO_PROXY=%s sends %s %s', (NO_PROXY, url, way) => {
  expect(hostFor(url, { HTTPS_PROXY: 'proxy', NO_PROXY }) ?? 'direct').toBe(way);
});

test.each([
  ['https://a.test', { HTTPS_PROXY: 'upper:1', https_proxy: 'lower:1' }, 'upper:1'],
  ['https://a.test', { HTTPS_PROXY: '', https_proxy: 'socks5://lower:1' }, 'lower:1'],
  ['https://a.test', { HTTP_PROXY: 'plain:1', ALL_PROXY: 'all:1' }, undefined],
  ['http://a.test', { http_proxy: 'plain:1', HTTPS_PROXY: 'secure:1' }, 'plain:1'],
  ['https://a.test', { HTTPS_PROXY: 'p:1', no_proxy: 'a.test' }, undefined],
])('%s with %o goes through %s', (url, env, proxy) => {
  expect(hostFor(url, env)).toBe(proxy);
});

test("no message holds the proxy's login", () => {
  const url = new URL('https://a.test');
  expect(throughProxy(proxyFor(url, { HTTPS_PROXY: 'me:hunter2@p:1' }))).toBe(
    ' through the proxy http://p:1',
  );
  expect(() => proxyFor(url, { HTTPS_PROXY: 'ftp://me:hunter2@p' })).toThrow(
    /^HTTPS_PROXY is not an http:\/\/, https:\/\/ or socks5:\/\/ URL$/,
  );
});
