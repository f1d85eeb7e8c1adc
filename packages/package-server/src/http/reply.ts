import { STATUS_CODES, type OutgoingHttpHeaders } from 'node:http';

export interface Reply {
  readonly status?: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Iterable<string | Buffer> | AsyncIterable<string>;
}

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

/** `envelope` with the list `field`, which is written an item at a time. */
export function streamedReply<T>(
  envelope: { readonly apiVersion: string; readonly kind: string },
  field: string,
  items: Iterable<T> | AsyncIterable<T>,
  toJson: (item: T) => object,
): Reply {
  async function* body() {
    yield JSON.stringify({ ...envelope, metadata: {}, [field]: [] }).slice(0, -']}'.length);
    let separator = '';
    for await (const item of items) {
      yield separator + JSON.stringify(toJson(item));
      separator = ',';
    }
    yield ']}';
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
