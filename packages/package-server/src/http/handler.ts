import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { toError } from '@olm-ts/kube';
import { PACKAGE_API_VERSION, PACKAGE_GROUP, PACKAGE_RESOURCE } from '../names.ts';
import type { PackageIndex } from '../packages/package-index.ts';
import type { Gatekeeper } from './gatekeeper.ts';
import { iconReply } from './icon.ts';
import { parsePackageRequest, type PackageRequest } from './package-request.ts';
import { jsonReply, Refusal, refusalReply, streamedReply, type Reply } from './reply.ts';
import { tableReply, wantsTable } from './table.ts';

const HEALTH_PATHS = ['/healthz', '/livez', '/readyz'];
const LIST = { apiVersion: PACKAGE_API_VERSION, kind: 'PackageManifestList' };
/** An answer holds memory until it has been read, however slowly that is. */
const ANSWERS_PER_NAMESPACE = 32;

export function createHandler(
  index: PackageIndex,
  gatekeeper: Gatekeeper,
  onError: (error: Error) => void,
): RequestListener {
  let documents: ReadonlyMap<string, object> | undefined;
  const underWay = new Map<string, Set<ServerResponse>>();

  function admit(namespace: string, response: ServerResponse): void {
    const answers = underWay.get(namespace) ?? new Set();
    if (answers.size >= ANSWERS_PER_NAMESPACE)
      throw new Refusal(
        429,
        `${answers.size} requests for this namespace are under way. Try again.`,
      );
    underWay.set(namespace, answers.add(response));
    finished(response, () => {
      answers.delete(response);
      if (answers.size === 0) underWay.delete(namespace);
    });
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const url = URL.parse(`https://localhost${request.url}`);
    if (!url) throw new Refusal(400, 'The request has a malformed path.');
    if (HEALTH_PATHS.includes(url.pathname)) return { headers: {}, body: ['ok'] };

    const user = await gatekeeper.authenticate(request);
    if (request.method !== 'GET') throw new Refusal(405, `${PACKAGE_RESOURCE} are read-only.`);
    // Their schemas would slow the start of the process.
    documents ??= (await import('./documents.ts')).apiDocuments();
    // Open to every user, as the API server's own discovery is.
    const document = documents.get(url.pathname.replace(/\/$/, ''));
    if (document) return jsonReply(document);

    const asked = parsePackageRequest(url);
    await gatekeeper.authorize(user, asked);
    // A console asks for hundreds of icons at once, and its images are not tried again.
    if (!asked.subresource) admit(asked.namespace ?? '', response);
    return answer(asked, request, url.searchParams);
  }

  async function answer(
    asked: PackageRequest,
    { headers }: IncomingMessage,
    query: URLSearchParams,
  ) {
    const asTable = wantsTable(headers.accept);
    if (asked.verb === 'list') {
      if (asTable) return tableReply(index.list(asked), query.get('includeObject'));
      return streamedReply(LIST, 'items', index.list(asked), (listing) => listing.json());
    }
    const listing = await index.get(asked.namespace, asked.name);
    if (!listing)
      throw new Refusal(404, `${PACKAGE_RESOURCE}.${PACKAGE_GROUP} "${asked.name}" not found`);
    if (asked.subresource) {
      const held = headers['if-none-match'];
      // Consoles put the icon's version in the URL, so whatever they hold for that URL is current.
      const isVersioned = Boolean(held && query.get('resourceVersion'));
      return iconReply(listing, (etag) => held === etag || isVersioned);
    }
    return asTable
      ? tableReply([listing], query.get('includeObject'))
      : jsonReply(await listing.manifest());
  }

  function failed(error: unknown): Reply {
    if (error instanceof Refusal) return refusalReply(error);
    onError(toError(error));
    return refusalReply(
      new Refusal(500, 'The package server could not answer. Its log has the cause.'),
    );
  }

  async function respond(request: IncomingMessage, response: ServerResponse) {
    const { status = 200, headers, body } = await route(request, response).catch(failed);
    await pipeline(body, response.writeHead(status, headers));
  }

  return (request, response) => {
    respond(request, response).catch((error: NodeJS.ErrnoException) => {
      const callerLeft = error.code?.startsWith('ERR_STREAM_');
      if (!callerLeft) onError(error);
      response.destroy();
    });
  };
}
