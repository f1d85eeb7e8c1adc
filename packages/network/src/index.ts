export { createAgent, type AgentOptions } from './agent.ts';
export { importCommonJs } from './import-commonjs.ts';
export { parseProxy, proxyFor, ProxyError, throughProxy } from './proxy-rule.ts';
export { createTrust, trustedCertificates, type TrustOptions } from './trust.ts';
