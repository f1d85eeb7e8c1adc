import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { getOrCreate, type ClusterCatalog } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import type { CatalogState } from '@olm-ts/content-store';
import type { Denial } from './catalog-access.ts';
import { documentsOf } from './documents.ts';

const ROUTE = /^\/catalogs\/([^/]+)\/api\/v1\/(all|metas)$/;
const FILTERS = ['schema', 'package', 'name'];
const NEWLINE = Buffer.from('\n');

type Served = Pick<CatalogState<ClusterCatalog>, 'source' | 'catalog' | 'former'>;

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
}

async function* asLines(documents: AsyncIterable<Buffer>) {
  for await (const document of documents) yield Buffer.concat([document, NEWLINE]);
}

/** OLM v1's catalog API: `all` and `metas`, as JSON lines that are read from disk as they are sent. */
export function createCatalogHandler(
  find: (name: string) => Served | undefined,
  deny: (
    request: IncomingMessage,
    source: ClusterCatalog,
    catalog: Catalog,
  ) => Promise<Denial | undefined>,
  onError: (error: unknown) => void,
): RequestListener {
  const firstServed = new WeakMap<Catalog, number>();

  /** The status gives every replica the same time, once it describes this content. */
  function modifiedAt({ status }: ClusterCatalog, catalog: Catalog): number {
    const isDescribed =
      catalog.digest && status?.resolvedSource?.image.ref.endsWith(catalog.digest);
    const unpacked = isDescribed ? Date.parse(status?.lastUnpacked ?? '') : NaN;
    return (
      unpacked || getOrCreate(firstServed, catalog, () => Math.floor(Date.now() / 1000) * 1000)
    );
  }

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { method, url = '', headers } = request;
    const [path = '', query] = url.split(/\?(.*)/);
    const [, name = '', endpoint] = ROUTE.exec(path) ?? [];
    const { source, former, catalog = former?.catalog } = find(name) ?? {};
    if (!source || !catalog) return refuse(response, 404, 'No such catalog is served.');
    if (method !== 'GET' && method !== 'HEAD')
      return refuse(response.setHeader('allow', 'GET, HEAD'), 405, 'Use GET or HEAD.');
    const parameters = endpoint === 'metas' ? [...new URLSearchParams(query)] : [];
    if (parameters.some(([key]) => !FILTERS.includes(key)))
      return refuse(response, 400, `The only parameters are ${FILTERS.join(', ')}.`);

    const denial = await deny(request, source, catalog);
    if (denial) return refuse(response, denial.status, denial.message);

    const modified = modifiedAt(source, catalog);
    response.setHeader('last-modified', new Date(modified).toUTCString());
    response.setHeader('vary', 'accept-encoding');
    if (Date.parse(headers['if-modified-since'] ?? '') >= modified)
      return void response.writeHead(304).end();
    const compresses = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(
      headers['accept-encoding'] ?? '',
    );
    if (compresses) response.setHeader('content-encoding', 'gzip');
    response.setHeader('content-type', 'application/jsonl');
    if (method === 'HEAD') return void response.end();

    const filter = Object.fromEntries(parameters.filter(([, value]) => value));
    const lines = asLines(documentsOf(catalog, filter));
    await (compresses ? pipeline(lines, createGzip(), response) : pipeline(lines, response));
  }

  return (request, response) =>
    void handle(request, response).catch((error: NodeJS.ErrnoException) => {
      // A reader that leaves early is no fault.
      if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') onError(error);
      response.destroy();
    });
}
