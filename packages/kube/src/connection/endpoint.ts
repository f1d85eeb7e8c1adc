import type { CredentialSource } from './credentials.ts';

/** Where an API server is, and how to trust it and log in to it. */
export interface Endpoint {
  readonly server: string;
  readonly namespace: string;
  readonly credentials: CredentialSource;
  readonly ca?: Buffer | undefined;
  readonly skipTlsVerify?: boolean | undefined;
  readonly tlsServerName?: string | undefined;
  readonly proxy?: URL | undefined;
  /** The `impersonate-*` headers of a kubeconfig's user. */
  readonly impersonation?: Readonly<Record<string, string | string[]>> | undefined;
}
