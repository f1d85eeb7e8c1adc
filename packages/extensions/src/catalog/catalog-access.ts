import type { IncomingMessage } from 'node:http';
import { v1Kinds, type ClusterCatalog } from '@olm-ts/api';
import type { Reviewer } from '@olm-ts/controller-kit';

/** Where `kubectl port-forward` comes from. The API server has checked that caller's rights. */
const FORWARDED = ['127.0.0.1', '::ffff:127.0.0.1', '::1'];

/** Opens a private catalog to readers that send no token, as OLM v1 opens every catalog. */
const PUBLIC = 'olm-ts.dev/public';

export interface Denial {
  readonly status: number;
  readonly message: string;
}

/** Why a request may not read a private catalog, if it may not. */
export async function denialOf(
  reviewer: Reviewer,
  request: IncomingMessage,
  { metadata: { name, annotations } }: ClusterCatalog,
): Promise<Denial | undefined> {
  if (annotations?.[PUBLIC] === 'true') return undefined;
  if (FORWARDED.includes(request.socket.remoteAddress ?? '')) return undefined;
  const caller = await reviewer.callerOf(request);
  if (caller === 'busy')
    return { status: 429, message: 'Too many tokens are being checked. Try again.' };
  const { group, plural: resource } = v1Kinds.ClusterCatalog;
  if (caller && (await reviewer.allows(caller, { verb: 'get', group, resource, name })))
    return undefined;
  return {
    status: caller ? 403 : 401,
    message:
      `ClusterCatalog ${name} comes from a registry that asks for a login. ` +
      `Send the bearer token of an account that may get it, use "kubectl port-forward", or annotate it with ${PUBLIC}=true.`,
  };
}
