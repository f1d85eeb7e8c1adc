import type { IncomingMessage } from 'node:http';
import { formatSelector, type KubeObject, type ResourceType } from '@olm-ts/api';
import { SilenceError } from '../connection/exchange.ts';
import type { ApiRequest, CallOptions } from '../connection/request.ts';
import type { Endpoint } from '../connection/endpoint.ts';
import { ResponseTooLargeError, unreachable } from '../connection/responses.ts';
import { ApiError, type Status } from '../errors.ts';
import type { ListOptions, Scope, WatchOptions } from './options.ts';
import { collectionPath } from './paths.ts';

export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

/** Some of a list's objects. Every page of one list has the same `resourceVersion`. */
export type Page<T> = T[] & { readonly resourceVersion: string };

interface List<T> {
  readonly metadata?: {
    readonly resourceVersion?: string;
    readonly continue?: string;
    readonly remainingItemCount?: number;
  };
  readonly items?: T[] | null;
}

const MIN_WATCH_SECONDS = 300;

export function acceptMetadata(metadataOnly: boolean | undefined, suffix = '') {
  const accept = `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;
  return metadataOnly ? { accept } : undefined;
}

/** List items lack their apiVersion and kind, and metadata-only objects carry another. */
export function withTypeMeta<T extends KubeObject>(type: ResourceType<T>, object: T): T {
  object.apiVersion = type.apiVersion;
  object.kind = type.kind;
  return object;
}

function selectorsOf({ labelSelector, fieldSelector }: Scope) {
  const labels = typeof labelSelector === 'object' ? formatSelector(labelSelector) : labelSelector;
  return { labelSelector: labels, fieldSelector };
}

type Send = (request: ApiRequest) => Promise<unknown>;

function listRequest(
  type: ResourceType,
  options: ListOptions,
  query: ApiRequest['query'],
): ApiRequest {
  return {
    ...options,
    method: 'GET',
    path: collectionPath(type, options.namespace),
    query: { ...selectorsOf(options), ...query },
    headers: acceptMetadata(options.metadataOnly, 'List'),
  };
}

function pageOf<T extends KubeObject>(
  type: ResourceType<T>,
  { metadata, items }: List<T>,
): Page<T> {
  const objects = (items ?? []).map((item) => withTypeMeta(type, item));
  return Object.assign(objects, { resourceVersion: metadata?.resourceVersion ?? '' });
}

export async function countObjects(
  send: Send,
  type: ResourceType,
  options: CallOptions,
): Promise<number> {
  const request = listRequest(type, { ...options, metadataOnly: true }, { limit: 1 });
  const { metadata, items } = (await send(request)) as List<KubeObject>;
  return (items?.length ?? 0) + (metadata?.remainingItemCount ?? 0);
}

export async function listCached<T extends KubeObject>(
  send: Send,
  type: ResourceType<T>,
  options: ListOptions,
): Promise<Page<T>> {
  const request = listRequest(type, options, { resourceVersion: '0' });
  return pageOf(
    type,
    (await send({ ...request, maxResponseBytes: options.maxPageBytes })) as List<T>,
  );
}

export async function* listPages<T extends KubeObject>(
  send: Send,
  type: ResourceType<T>,
  options: ListOptions,
): AsyncGenerator<Page<T>> {
  const pageSize = options.pageSize ?? (options.metadataOnly ? 500 : 100);
  let limit = pageSize;
  let token: string | undefined;

  async function readPage(): Promise<List<T>> {
    try {
      return (await send({
        ...listRequest(type, options, { limit, continue: token }),
        maxResponseBytes: limit > 1 ? options.maxPageBytes : undefined,
      })) as List<T>;
    } catch (error) {
      if (!(error instanceof ResponseTooLargeError)) throw error;
      limit = Math.ceil(limit / 4);
      return readPage();
    }
  }

  do {
    const list = await readPage();
    token = list.metadata?.continue;
    // The large objects may be behind us.
    limit = Math.min(Math.ceil(limit * 1.25), pageSize);
    yield pageOf(type, list);
  } while (token);
}

export function watchRequest(type: ResourceType, options: WatchOptions): ApiRequest {
  return {
    ...options,
    method: 'GET',
    path: collectionPath(type, options.namespace),
    query: {
      ...selectorsOf(options),
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion: options.resourceVersion,
      // Spread out, so that a process's watches do not all reconnect together.
      timeoutSeconds: Math.round(MIN_WATCH_SECONDS * (1 + Math.random())),
    },
    headers: acceptMetadata(options.metadataOnly),
    unqueued: true,
  };
}

/** Ends when the server ends the watch or falls silent. An `ERROR` event is thrown. */
export async function* watchEvents<T extends KubeObject>(
  response: IncomingMessage,
  type: ResourceType<T>,
  endpoint: Endpoint,
): AsyncGenerator<WatchEvent<T>> {
  let partial = '';
  try {
    for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = partial + (lines[0] ?? '');
      partial = lines.pop() ?? '';
      for (const line of lines) {
        const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
        if (event.type === 'ERROR') throw new ApiError(event.object);
        withTypeMeta(type, event.object);
        yield event;
      }
    }
  } catch (error) {
    if (error instanceof SilenceError) return;
    throw error instanceof ApiError ? error : unreachable(endpoint, error);
  }
}
