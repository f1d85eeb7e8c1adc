import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls, { type SecureContext } from 'node:tls';

/** Where Linux distributions keep their trust store. These are the places that Go reads. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const DIRECTORIES = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Most of the places do not exist on any one machine. */
function unlessUnreadable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The keychain of macOS or the store of Windows, which Node reads from 22.15 on. */
function platformCertificates(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };
  return process.platform === 'linux' ? [] : (getCACertificates?.('system') ?? []);
}

/** The system's authorities, Node's own, and those in `NODE_EXTRA_CA_CERTS`, each once, as PEM. */
export function trustedCertificates(env: NodeJS.ProcessEnv = process.env): string[] {
  const directories = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : DIRECTORIES;
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
    ...directories.flatMap((directory) =>
      unlessUnreadable(() => readdirSync(directory)).map((name) => join(directory, name)),
    ),
  ];
  const certificates = [
    ...tls.rootCertificates,
    ...platformCertificates(),
    ...files.flatMap((file) =>
      unlessUnreadable(() => readFileSync(file, 'utf8').match(CERTIFICATE) ?? []),
    ),
  ];
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

export interface TrustOptions {
  /** The only authorities to trust, as PEM. The default is `trustedCertificates()`. */
  readonly ca?: string | Buffer | (string | Buffer)[] | undefined;
  /** A client certificate and its key, as PEM. */
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

let systemTrust: SecureContext | undefined;

/** As in Go, each authority is trusted for itself, even if it is an intermediate. */
export function createTrust({ ca, cert, key }: TrustOptions = {}): SecureContext {
  const create = () =>
    tls.createSecureContext({
      ca: ca ?? trustedCertificates(),
      cert,
      key,
      allowPartialTrustChain: true,
    });
  return ca || cert || key ? create() : (systemTrust ??= create());
}
