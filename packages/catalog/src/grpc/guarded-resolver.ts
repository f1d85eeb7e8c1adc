import { experimental, status, type ChannelOptions } from '@grpc/grpc-js';
import { addressKind } from '@olm-ts/oci';

/** Resolves as `dns` does. Unlike gRPC's default, it never names a Unix socket. */
export const GUARDED_SCHEME = 'guarded-dns';

type Resolved = Parameters<experimental.ResolverListener>[0];

/** Refuses link-local addresses, where a cloud's metadata service and a node's own agents listen. */
export function guarded(resolved: Resolved): Resolved {
  const addresses = resolved.ok ? resolved.value.flatMap((each) => each.addresses) : [];
  return addresses.some((each) => 'host' in each && addressKind(each.host) === 'link-local')
    ? experimental.statusOrFromError({ code: status.UNAVAILABLE, details: 'it is link-local' })
    : resolved;
}

/** Checks the very addresses that gRPC will dial, so a name cannot change its answer later. */
class GuardedResolver implements experimental.Resolver {
  readonly #dns: experimental.Resolver;

  constructor(
    target: experimental.GrpcUri,
    listener: experimental.ResolverListener,
    options: ChannelOptions,
  ) {
    const check: experimental.ResolverListener = (resolved, ...rest) =>
      listener(guarded(resolved), ...rest);
    this.#dns = experimental.createResolver({ ...target, scheme: 'dns' }, check, options);
  }

  static getDefaultAuthority({ path }: experimental.GrpcUri): string {
    return path;
  }

  updateResolution(): void {
    this.#dns.updateResolution();
  }

  destroy(): void {
    this.#dns.destroy();
  }
}

experimental.registerResolver(GUARDED_SCHEME, GuardedResolver);
