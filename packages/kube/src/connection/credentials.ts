import { readFile } from 'node:fs/promises';
import { KubeError, toError } from '../errors.ts';

export interface Credentials {
  readonly authorization?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** When to ask the source again, in milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** The signal aborts when the client is closed. */
export type CredentialSource = (signal: AbortSignal) => Promise<Credentials>;

/** The `authorization` for a password, if there is one or a name. */
export function basicLogin(username = '', password = ''): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** Tokens and certificates on disk are rotated in place. */
export const REREAD_FILES_MS = 60_000;

export function tokenFileCredentials(path: string): CredentialSource {
  return async () => ({
    authorization: `Bearer ${(await readFile(path, 'utf8')).trim()}`,
    expiresAt: Date.now() + REREAD_FILES_MS,
  });
}

/** The login of the current user of a `KubeConfig`. */
export function clientNodeCredentials(config: {
  applyToHTTPSOptions(options: object): Promise<void>;
}): CredentialSource {
  return async () => {
    const options: {
      headers: Record<string, string>;
      auth?: string;
      cert?: Buffer;
      key?: Buffer;
    } = { headers: {} };
    await config.applyToHTTPSOptions(options);
    const [username, ...password] = options.auth?.split(':') ?? [];
    return {
      authorization:
        options.headers.Authorization?.trim() ?? basicLogin(username, password.join(':')),
      cert: options.cert?.toString(),
      key: options.key?.toString(),
      expiresAt: Date.now() + REREAD_FILES_MS,
    };
  };
}

/** Keeps credentials until they expire or are refused. Concurrent callers share one refresh. */
export class CredentialCache {
  readonly #source: () => Promise<Credentials>;
  #current: Credentials | undefined;
  #refresh: Promise<Credentials> | undefined;

  constructor(source: CredentialSource, closing: AbortSignal) {
    this.#source = () => source(closing);
  }

  async get(): Promise<Credentials> {
    if (this.#current && Date.now() < this.#current.expiresAt) return this.#current;
    return (this.#refresh ??= this.#load().finally(() => (this.#refresh = undefined)));
  }

  discard(refused: Credentials): void {
    if (this.#current === refused) this.#current = undefined;
  }

  async #load(): Promise<Credentials> {
    try {
      return (this.#current = await this.#source());
    } catch (cause) {
      throw new KubeError(
        'CREDENTIALS_UNAVAILABLE',
        `Cannot get credentials for the cluster: ${toError(cause).message}. ` +
          'Log in again, or correct the user in your kubeconfig.',
        { cause },
      );
    }
  }
}
