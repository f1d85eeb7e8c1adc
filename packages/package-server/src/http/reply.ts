import { STATUS_CODES, type OutgoingHttpHeaders } from 'node:http';

export interface Reply {
  readonly status?: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Iterable<string | Buffer> | AsyncIterable<string | Buffer>;
}

const COMMA = Buffer.from(',');
/** Each write costs more than the bytes of a small item. */
const BATCH_BYTES = 64 * 1024;
const JSON_HEADERS = { 'content-type': 'application/json' };

/** A request is answered with this code and message, as a Kubernetes `Status`. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function jsonReply(value: object): Reply {
  return { headers: JSON_HEADERS, body: [JSON.stringify(value)] };
}

/** `envelope` with the list `field`, which is written as its items come. */
export function streamedReply<T>(
  envelope: { readonly apiVersion: string; readonly kind: string },
  field: string,
  items: Iterable<T> | AsyncIterable<T>,
  toJson: (item: T) => Promise<Buffer[]>,
): Reply {
  async function* body() {
    yield JSON.stringify({ ...envelope, metadata: {}, [field]: [] }).slice(0, -']}'.length);
    let batch: Buffer[] = [];
    let [count, size] = [0, 0];
    for await (const item of items) {
      if (count++ > 0) batch.push(COMMA);
      for (const piece of await toJson(item)) {
        batch.push(piece);
        size += piece.length;
      }
      if (size < BATCH_BYTES) continue;
      yield Buffer.concat(batch);
      [batch, size] = [[], 0];
    }
    yield Buffer.concat([...batch, Buffer.from(']}')]);
  }
  return { headers: JSON_HEADERS, body: body() };
}

export function refusalReply({ status: code, message }: Refusal): Reply {
  const reason = code === 500 ? 'InternalError' : STATUS_CODES[code]?.replaceAll(' ', '');
  const status = { apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Failure' };
  const { headers, body } = jsonReply({ ...status, message, reason, code });
  return {
    status: code,
    headers: code === 429 ? { ...headers, 'retry-after': '1' } : headers,
    body,
  };
}
