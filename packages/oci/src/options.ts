import type { CredentialSource } from './credentials/docker-config.ts';
import type { OciError } from './errors.ts';

/** Where the images under a prefix are looked for, as in `registries.conf`. */
export interface RegistryRule {
  /** A host, a repository or its prefix, a whole reference, or `*.domain`. */
  readonly prefix: string;
  /** Each takes the place of the prefix. They are tried in order, before the source. */
  readonly mirrors: readonly {
    readonly location: string;
    readonly insecure?: boolean | undefined;
    readonly serves?: 'all' | 'digest-only' | 'tag-only' | undefined;
  }[];
  /** The source, if it is not the prefix itself. */
  readonly location?: string | undefined;
  readonly insecure?: boolean | undefined;
  /** The source is never contacted. */
  readonly blocked?: boolean | undefined;
}

/** An image that a registry was seen to hold. */
export interface FoundImage {
  /** The reference that was asked for. */
  readonly image: string;
  readonly digest: string;
  /** The reference that answered, which may be a mirror's, and the options that reach it. */
  readonly location: string;
  readonly options: PullOptions;
}

/** How to reach a registry. Proxies come from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export interface PullOptions {
  readonly signal?: AbortSignal | undefined;
  /** The default is this user's Docker and Podman logins. */
  readonly credentials?: CredentialSource | undefined;
  /** Speak HTTP instead of HTTPS. */
  readonly plainHttp?: boolean | undefined;
  /** Accept any certificate. */
  readonly skipTlsVerify?: boolean | undefined;
  /** Registries (`host` or `host:port`) that may have any certificate, or speak plain HTTP. */
  readonly insecureRegistries?: readonly string[] | undefined;
  /** PEM certificates to trust beside Node's own. */
  readonly ca?: string | undefined;
  /**
   * Refuse link-local addresses, and redirects and token realms that lead to loopback ones. Set this
   * when someone else chose the image.
   */
  readonly guardAddresses?: boolean | undefined;
  /** Mirrors and blocked registries. Pushes are never redirected. */
  readonly registryRules?: (() => Promise<readonly RegistryRule[]>) | undefined;
  /** Called before any of an image's content is read. It refuses the image by throwing. */
  readonly checkImage?: ((found: FoundImage) => Promise<unknown>) | undefined;
  /** Told of each failure that is about to be tried again. */
  readonly onRetry?: ((error: OciError) => void) | undefined;
}
