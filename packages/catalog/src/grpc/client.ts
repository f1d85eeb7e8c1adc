import { Client, connectivityState, credentials, type ServiceError } from '@grpc/grpc-js';
import type { Catalog, CatalogMeter, LoadOptions } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { CATALOG_LIMITS, VALUE_BYTES } from '../limits.ts';
import { countFields } from './count-fields.ts';
import { GUARDED_SCHEME } from './guarded-resolver.ts';
import { loadProtocol, MESSAGE_BYTES, type RegistryMethod } from './protocol.ts';
import { readRegistry } from './read-registry.ts';

/** The states of a gRPC connection, as a CatalogSource's status shows them. */
export type ConnectionState = keyof typeof connectivityState;

const STREAM_DEADLINE_MS = 5 * 60_000;
const CALL_DEADLINE_MS = 60_000;
const FIRST_REDIAL_MS = 100;
const LAST_REDIAL_MS = 30_000;

/** A method whose replies are refused before they are decoded, if they hold too much. */
function definitionOf(method: RegistryMethod, meter: CatalogMeter | undefined) {
  const definition = loadProtocol().registry.methods[method];
  const limit = CATALOG_LIMITS.objectValues;
  /** The cost of each reply that is decoded and not yet used. A stream reads several ahead. */
  const unused: number[] = [];
  let refusal: unknown;
  function responseDeserialize(bytes: Buffer): object {
    const values = countFields(bytes);
    if (values > limit)
      throw new RangeError(`a reply has more than ${limit.toLocaleString('en')} values`);
    const cost = 2 * bytes.length + VALUE_BYTES * values;
    try {
      meter?.hold('memory', cost);
    } catch (error) {
      refusal = error;
      throw error;
    }
    unused.push(cost);
    return definition.responseDeserialize(bytes);
  }
  const replies = {
    used: () => meter?.hold('memory', -(unused.shift() ?? 0)),
    /** What the meter threw. gRPC passes on only its text. */
    refusal: () => refusal,
  };
  return { ...definition, responseDeserialize, replies };
}

function clientFor(address: string, messageBytes: number): Client {
  return new Client(`${GUARDED_SCHEME}:///${address}`, credentials.createInsecure(), {
    'grpc.max_receive_message_length': Math.min(messageBytes, MESSAGE_BYTES),
    'grpc.initial_reconnect_backoff_ms': 200,
    'grpc.max_reconnect_backoff_ms': 5000,
    'grpc.dns_min_time_between_resolutions_ms': 1000,
    'grpc.service_config_disable_resolution': 1,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_channelz': 0,
    // HTTPS_PROXY is meant for image registries, and catalog servers are inside the cluster.
    'grpc.enable_http_proxy': process.env.grpc_proxy ? 1 : 0,
  });
}

/** Reads a catalog from a server of the registry gRPC API, such as `opm serve`. */
export class RegistryClient {
  readonly #address: string;
  readonly #connectTimeoutMs: number;
  readonly #messageBytes: number;
  #client: Client;
  readonly #listeners = new Set<(state: ConnectionState) => void>();
  #isWatching = false;
  #lastDial = -Infinity;
  #redialMs = 0;
  #redial: NodeJS.Timeout | undefined;

  /** `address` is `host:port`. Nothing connects until the first call or listener. */
  constructor(address: string, { connectTimeoutMs = 20_000, messageBytes = MESSAGE_BYTES } = {}) {
    this.#address = address;
    this.#connectTimeoutMs = connectTimeoutMs;
    this.#messageBytes = messageBytes;
    this.#client = clientFor(address, messageBytes);
  }

  get state(): ConnectionState {
    return connectivityState[
      this.#client.getChannel().getConnectivityState(false)
    ] as ConnectionState;
  }

  /**
   * Connects, and from then on reconnects whenever the connection drops. A return to `READY` may mean
   * a new server, so load the catalog again. Returns a function that removes the listener.
   */
  onStateChange(listener: (state: ConnectionState) => void): () => void {
    this.#listeners.add(listener);
    if (!this.#isWatching) this.#watch(this.state);
    this.#isWatching = true;
    return () => this.#listeners.delete(listener);
  }

  /** Takes a snapshot. The CSVs and icons of bundles with an image are asked for on demand. */
  loadCatalog(options: LoadOptions = {}): Promise<Catalog> {
    const calls = { unary: this.#unary.bind(this), stream: this.#stream.bind(this) };
    return readRegistry(calls, options);
  }

  close(): void {
    clearTimeout(this.#redial);
    this.#listeners.clear();
    this.#client.close();
  }

  /** Announces the state if it is not `announced`, and waits for the next. */
  #watch(announced: ConnectionState): void {
    const { state } = this;
    if (state === 'SHUTDOWN') return;
    const channel = this.#client.getChannel();
    // gRPC calls back in the middle of its own change of state, which is too early to reconnect.
    const next = (timeout?: Error) =>
      queueMicrotask(() => {
        if (timeout && this.state === state) this.#startOver();
        this.#watch(state);
      });
    const deadline =
      state === 'READY' || state === 'IDLE' ? Infinity : Date.now() + this.#connectTimeoutMs;
    channel.watchConnectivityState(connectivityState[state], deadline, next);
    if (state === 'IDLE') this.#dial();
    else channel.getConnectivityState(true);
    if (state !== announced) for (const listener of this.#listeners) listener(state);
  }

  /** gRPC backs off from a server that refuses connections, but not from one that drops them. */
  #dial(): void {
    const wasBrief = Date.now() - this.#lastDial < LAST_REDIAL_MS;
    const longer = Math.min(2 * this.#redialMs || FIRST_REDIAL_MS, LAST_REDIAL_MS);
    this.#redialMs = wasBrief ? longer : 0;
    const dial = () => {
      this.#lastDial = Date.now();
      this.#client.getChannel().getConnectivityState(true);
    };
    clearTimeout(this.#redial);
    const waitMs = this.#lastDial + this.#redialMs - Date.now();
    if (waitMs > 0) this.#redial = setTimeout(dial, waitMs);
    else dial();
  }

  /** gRPC never gives up on a dial, which hangs for minutes if a Service's route is not there yet. */
  #startOver(): void {
    this.#client.close();
    this.#client = clientFor(this.#address, this.#messageBytes);
  }

  async #unary<T>(
    method: RegistryMethod,
    request: object,
    { signal, meter }: LoadOptions,
  ): Promise<T> {
    const { path, requestSerialize, responseDeserialize, replies } = definitionOf(method, meter);
    const options = { deadline: Date.now() + CALL_DEADLINE_MS };
    let cancel = () => {};
    try {
      signal?.throwIfAborted();
      return await new Promise<T>((resolve, reject) => {
        const call = this.#client.makeUnaryRequest(
          path,
          requestSerialize,
          responseDeserialize,
          request,
          options,
          (error, reply) => (error ? reject(error) : resolve(reply as T)),
        );
        cancel = () => call.cancel();
        signal?.addEventListener('abort', cancel);
      });
    } catch (error) {
      throw replies.refusal() ?? this.#failure(method, error, signal);
    } finally {
      signal?.removeEventListener('abort', cancel);
      replies.used();
    }
  }

  async *#stream<T>(method: RegistryMethod, { signal, meter }: LoadOptions): AsyncGenerator<T> {
    const { path, requestSerialize, responseDeserialize, replies } = definitionOf(method, meter);
    const options = { deadline: Date.now() + STREAM_DEADLINE_MS };
    let cancel = () => {};
    try {
      signal?.throwIfAborted();
      const call = this.#client.makeServerStreamRequest(
        path,
        requestSerialize,
        responseDeserialize,
        {},
        options,
      );
      // Cancelling emits an error, also after the reader has gone.
      call.on('error', () => {});
      cancel = () => call.cancel();
      signal?.addEventListener('abort', cancel);
      for await (const reply of call) {
        yield reply as T;
        replies.used();
      }
    } catch (error) {
      throw replies.refusal() ?? this.#failure(method, error, signal);
    } finally {
      signal?.removeEventListener('abort', cancel);
      cancel();
    }
  }

  #failure(method: RegistryMethod, cause: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    const { details, message } = cause as Partial<ServiceError>;
    return new CatalogError(
      'CATALOG_UNAVAILABLE',
      `${method} failed at the registry server ${this.#address}: ${details ?? message}. ` +
        'Check that the server runs and can be reached there, and look at its log.',
      { cause },
    );
  }
}
