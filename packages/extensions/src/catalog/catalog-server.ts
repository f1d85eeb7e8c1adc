import { once } from 'node:events';
import { createServer } from 'node:https';
import { kinds } from '@olm-ts/api';
import { isPrivateCatalog } from '@olm-ts/content-store';
import { defineCache, Reviewer } from '@olm-ts/controller-kit';
import { onAbort } from '@olm-ts/kube';
import type { Context, ExtensionOptions } from '../context.ts';
import { denialOf } from './catalog-access.ts';
import { createCatalogHandler } from './catalog-handler.ts';

/** Anyone in the cluster may connect, as with upstream, so what readers can hold is bounded. */
const MAX_CONNECTIONS = 64;
const IDLE_LIMIT_MS = 30_000;

/** Serves the content of ClusterCatalogs over HTTPS, until the context's signal aborts. */
export async function serveCatalogs(
  context: Context,
  { port, certificateSecret }: NonNullable<ExtensionOptions['catalogServer']>,
): Promise<void> {
  const { settings, catalogs, log, signal } = context;
  const onError = (err: unknown) => log.warn({ err }, 'the catalog API met an error');
  const reviewer = new Reviewer(context.client);
  const handler = createCatalogHandler(
    (name) => catalogs.get({ name }),
    async (request, source, catalog) =>
      isPrivateCatalog(catalog) ? denialOf(reviewer, request, source) : undefined,
    onError,
  );
  const server = createServer({ handshakeTimeout: IDLE_LIMIT_MS }, handler);
  server.maxConnections = MAX_CONNECTIONS;
  server.setTimeout(IDLE_LIMIT_MS);

  const secret = defineCache(kinds.Secret, {
    namespace: settings.namespace,
    fieldSelector: `metadata.name=${certificateSecret}`,
  });
  context.cache(secret).onChange((current) => {
    if (!current) return;
    const read = (key: string) => Buffer.from(current.data?.[key] ?? '', 'base64');
    try {
      server.setSecureContext({ cert: read('tls.crt'), key: read('tls.key') });
    } catch (error) {
      onError(error);
    }
  });
  await once(server.listen(port), 'listening');
  onAbort(signal, () => server.close().closeAllConnections());
}
