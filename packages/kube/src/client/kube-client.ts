import { EventEmitter } from 'node:events';
import type { KubeObject, ObjectName, ResourceType } from '@olm-ts/api';
import type { ApiRequest, CallOptions, WriterOptions } from '../connection/request.ts';
import type { Transport } from '../connection/transport.ts';
import { ApiError, KubeError, type Status } from '../errors.ts';
import {
  acceptMetadata,
  countObjects,
  listCached,
  listPages,
  watchEvents,
  watchRequest,
  withTypeMeta,
  type Page,
  type WatchEvent,
} from './collections.ts';
import { Discovery } from './discovery.ts';
import type * as call from './options.ts';
import { homePath, objectPath } from './paths.ts';
import { deletionOf, writeOf, type Write } from './write-feed.ts';

export interface ServerVersion {
  readonly major: string;
  readonly minor: string;
  readonly gitVersion: string;
}

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

const topicOf = ({ apiVersion, plural }: ResourceType) => `${apiVersion}/${plural}`;

/** Reads and writes objects of any kind, exactly as given. Get one from `connect`. */
export class KubeClient {
  readonly server: string;
  /** The namespace of the kubeconfig context or the pod. No call uses it unasked. */
  readonly namespace: string;
  /** Whom the server takes for the author of a write that names none. */
  readonly fieldManager: string;
  readonly #writer: Transport['writer'];
  readonly #transport: Transport;
  readonly #discovery: Discovery;
  /** Tells informers of their own client's writes, ahead of the watch. */
  readonly #writes: EventEmitter;
  readonly #identity: Readonly<Record<string, string>>;

  constructor(
    transport: Transport,
    as?: WriterOptions & { parent: KubeClient; userName?: string },
  ) {
    const parent = as?.parent;
    const inherited = parent ? parent.#writer : transport.writer;
    this.server = transport.endpoint.server;
    this.namespace = transport.endpoint.namespace;
    this.fieldManager = as?.fieldManager ?? inherited.fieldManager;
    const fieldValidation = as?.fieldValidation ?? inherited.fieldValidation;
    this.#writer = { fieldManager: this.fieldManager, fieldValidation };
    this.#transport = transport;
    this.#discovery = parent ? parent.#discovery : new Discovery(transport);
    this.#writes = parent ? parent.#writes : new EventEmitter().setMaxListeners(0);
    this.#identity = {
      ...(parent && parent.#identity),
      ...(as?.userName !== undefined && { 'impersonate-user': as.userName }),
    };
  }

  /** Resolves with `undefined` if the object, or its kind, does not exist. */
  async get<T extends KubeObject>(
    type: ResourceType<T>,
    name: ObjectName,
    options: call.GetOptions = {},
  ): Promise<T | undefined> {
    const headers = acceptMetadata(options.metadataOnly);
    const path = objectPath(type, name);
    const object = await this.#unlessAbsent<T>(type, { ...options, method: 'GET', path, headers });
    return object && withTypeMeta(type, object);
  }

  async list<T extends KubeObject>(
    type: ResourceType<T>,
    options: call.ListOptions = {},
  ): Promise<T[]> {
    const objects: T[] = [];
    for await (const page of this.pages(type, options)) for (const item of page) objects.push(item);
    return objects;
  }

  /** Lists a page at a time, for collections too large to hold. */
  pages<T extends KubeObject>(
    type: ResourceType<T>,
    options: call.ListOptions = {},
  ): AsyncIterable<Page<T>> {
    return listPages((request) => this.request(request), type, options);
  }

  /**
   * Lists from the server's watch cache, which is quick and may be behind. It comes in one response,
   * and fails if that is larger than `maxPageBytes`.
   */
  listCached<T extends KubeObject>(
    type: ResourceType<T>,
    options: call.ListOptions = {},
  ): Promise<Page<T>> {
    return listCached((request) => this.request(request), type, options);
  }

  /** The server's estimate of how many objects of a kind it has. It reads only one of them. */
  count(type: ResourceType, options: CallOptions = {}): Promise<number> {
    return countObjects((request) => this.request(request), type, options);
  }

  /** Opens one watch, which the server ends within minutes. An `Informer` keeps one open. */
  async watch<T extends KubeObject>(
    type: ResourceType<T>,
    options: call.WatchOptions,
  ): Promise<AsyncIterable<WatchEvent<T>>> {
    const response = await this.#transport.open(this.#identified(watchRequest(type, options)));
    return watchEvents(response, type, this.#transport.endpoint);
  }

  async create<T extends KubeObject>(object: T, options: call.WriteOptions = {}): Promise<T> {
    const type = await this.#typeOf(object, options);
    const path = homePath(type, object.metadata);
    return this.#write(type, { method: 'POST', path, body: object }, options);
  }

  async update<T extends KubeObject>(object: T, options: call.WriteOptions = {}): Promise<T> {
    const type = await this.#typeOf(object, options);
    const path = objectPath(type, object.metadata, options.subresource);
    return this.#write(type, { method: 'PUT', path, body: object }, options);
  }

  updateStatus<T extends KubeObject>(object: T, options: call.WriteOptions = {}): Promise<T> {
    return this.update(object, { ...options, subresource: 'status' });
  }

  /** Server-side apply. */
  async apply<T extends KubeObject>(object: T, options: call.ApplyOptions = {}): Promise<T> {
    const type = await this.#typeOf(object, options);
    const path = objectPath(type, object.metadata, options.subresource);
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const query = { force: options.force };
    return this.#write(type, { method: 'PATCH', path, headers, query, body: object }, options);
  }

  async patch<T extends KubeObject>(
    type: ResourceType<T>,
    name: ObjectName,
    patch: object,
    options: call.PatchOptions = {},
  ): Promise<T> {
    const path = objectPath(type, name, options.subresource);
    const headers = { 'content-type': PATCH_TYPES[options.strategy ?? 'merge'] };
    return this.#write(type, { method: 'PATCH', path, headers, body: patch }, options);
  }

  /** Resolves with `false` if the object was already absent. Finalizers may keep it for a while. */
  async delete(
    type: ResourceType,
    name: ObjectName,
    options: call.DeleteOptions = {},
  ): Promise<boolean> {
    const { uid, resourceVersion, propagationPolicy = 'Background', dryRun } = options;
    const body = {
      propagationPolicy,
      preconditions: { uid, resourceVersion },
      dryRun: dryRun ? ['All'] : undefined,
    };
    const path = objectPath(type, name);
    const answer = await this.#unlessAbsent<KubeObject & Status>(type, {
      ...options,
      method: 'DELETE',
      path,
      body,
    });
    if (!answer || dryRun) return answer !== undefined;
    if (answer.kind === type.kind) this.#writes.emit(topicOf(type), deletionOf(answer));
    else if (answer.details?.uid)
      this.#writes.emit(topicOf(type), { deleted: name, uid: answer.details.uid });
    if (type.kind === 'CustomResourceDefinition' || type.kind === 'APIService')
      this.#discovery.forget();
    return true;
  }

  /** Where the server serves a kind, if it does. Hits are cached unless `fresh`; misses never are. */
  discover(
    apiVersion: string,
    kind: string,
    options: CallOptions & { fresh?: boolean } = {},
  ): Promise<ResourceType | undefined> {
    if (options.fresh) this.#discovery.forget(apiVersion);
    return this.#discovery.find(apiVersion, kind, options);
  }

  serverVersion(options: CallOptions = {}): Promise<ServerVersion> {
    return this.request({ ...options, method: 'GET', path: '/version' });
  }

  /** Any other call. Resolves with the answer's JSON, or its text for logs and metrics. */
  async request<T = unknown>(request: ApiRequest, options?: CallOptions): Promise<T> {
    return (await this.#transport.send(this.#identified({ ...request, ...options }))) as T;
  }

  /** A client that acts as another user, over this one's connections. */
  impersonate(userName: string): KubeClient {
    return new KubeClient(this.#transport, { parent: this, userName });
  }

  /** A client that writes in another way, over this one's connections. */
  writingAs(writer: WriterOptions): KubeClient {
    return new KubeClient(this.#transport, { ...writer, parent: this });
  }

  /** Reports each write that this client or one made from it makes, before it resolves. */
  onWrite(type: ResourceType, listener: (write: Write) => void): () => void {
    this.#writes.on(topicOf(type), listener);
    return () => void this.#writes.off(topicOf(type), listener);
  }

  /** Ends every call and watch, and refuses new ones. */
  close(): void {
    this.#transport.close();
  }

  #identified(request: ApiRequest): ApiRequest {
    return { ...request, headers: { ...request.headers, ...this.#identity } };
  }

  /** A 404 that names no object is about the path, which says nothing of an object that is elsewhere. */
  async #unlessAbsent<T>(type: ResourceType, request: ApiRequest): Promise<T | undefined> {
    try {
      return await this.request<T>(request);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 404) throw error;
      const { apiVersion, kind } = type;
      if (error.details?.name || Discovery.wellKnown(apiVersion, kind) === type) return undefined;
      const matches = (served: ResourceType | undefined) =>
        !served || (served.plural === type.plural && served.namespaced === type.namespaced);
      const find = (fresh: boolean) =>
        this.discover(apiVersion, kind, { signal: request.signal, fresh });
      const served = matches(await find(false)) ? undefined : await find(true);
      if (!served || matches(served)) return undefined;
      const scope = served.namespaced ? 'Namespaced' : 'Cluster';
      throw new KubeError(
        'KIND_NOT_SERVED',
        `The cluster does not serve ${kind} at ${request.path}. ` +
          `Describe it as resourceType('${apiVersion}', '${kind}', '${scope}', '${served.plural}').`,
      );
    }
  }

  async #typeOf({ apiVersion, kind }: KubeObject, options: CallOptions): Promise<ResourceType> {
    const type =
      Discovery.wellKnown(apiVersion, kind) ?? (await this.discover(apiVersion, kind, options));
    if (type) return type;
    throw new KubeError(
      'KIND_NOT_SERVED',
      `The cluster does not serve ${kind} in ${apiVersion}. ` +
        'Install its CustomResourceDefinition first, or use a version that the cluster serves.',
    );
  }

  async #write<T extends KubeObject>(
    type: ResourceType,
    request: ApiRequest,
    options: call.WriteOptions,
  ): Promise<T> {
    const { dryRun, onWarning, fieldManager = this.fieldManager } = options;
    const fieldValidation =
      options.fieldValidation ?? this.#writer.fieldValidation ?? (onWarning ? 'Warn' : 'Strict');
    const query = {
      dryRun: dryRun ? 'All' : undefined,
      fieldManager,
      fieldValidation,
      ...request.query,
    };
    const object = await this.request<T>({ ...options, ...request, query });
    if (!dryRun && object.kind === type.kind) this.#writes.emit(topicOf(type), writeOf(object));
    return object;
  }
}
