import { pipeline, type Transform } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import zlib from 'node:zlib';
import type { ByteStream } from './bytes.ts';

const GZIP_MAGIC = '1f8b';
const ZSTD_MAGIC = '28b52ffd';
// Sixteen times zlib's default, which spends more on handing pieces over than on making them.
const PIECE_BYTES = 256 * 1024;
// With input waiting, another thread makes the next piece while this one is being read.
const PIECE = { chunkSize: PIECE_BYTES, writableHighWaterMark: 2 * PIECE_BYTES };
const MAX_IDLE_STEPS = 10_000;

/** zlib hands over what each piece of input gives, however little that is. */
async function* gathered(stream: ByteStream): ByteStream {
  const held = [];
  let size = 0;
  for await (const bytes of stream) {
    held.push(bytes);
    if ((size += bytes.length) < PIECE_BYTES) continue;
    yield Buffer.concat(held.splice(0));
    size = 0;
  }
  yield* held;
}

function through(stream: ByteStream, transform: Transform): ByteStream {
  // A failure on either side destroys the transform, so its reader is the one to hear of it.
  return pipeline(gathered(stream), transform, () => undefined);
}

/** Node 20 has no zstd. This decoder pulls its input without waiting, so one piece is kept ready. */
async function* unzstdInWasm(stream: ByteStream): ByteStream {
  const decoder = new (await import('zstddec/stream')).ZSTDDecoder();
  await decoder.init();
  const source = stream[Symbol.asyncIterator]();
  const ready: Uint8Array[] = [];
  const output = decoder.decodeStreaming({
    *[Symbol.iterator]() {
      for (let piece = ready.pop(); piece; piece = ready.pop()) yield piece;
    },
  });
  try {
    // On damaged input the decoder reports nothing and stops making progress.
    for (let idleSteps = 0; idleSteps < MAX_IDLE_STEPS; idleSteps++) {
      while (ready.length === 0) {
        const input = await source.next();
        if (input.done) break;
        if (input.value.length > 0) ready.push(input.value);
        idleSteps = 0;
      }
      const step = output.next();
      if (step.done) return;
      if (step.value.length === 0) continue;
      idleSteps = 0;
      yield step.value;
      await nextTurn();
    }
    throw new Error('damaged zstd data');
  } finally {
    await source.return?.();
  }
}

/** Undoes gzip or zstd. It goes by the first bytes, since saved images state no media types. */
export async function* decompress(stream: ByteStream): ByteStream {
  const source = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < ZSTD_MAGIC.length / 2) {
    const next = await source.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): ByteStream {
    yield head;
    yield* { [Symbol.asyncIterator]: () => source };
  }

  const magic = head.toString('hex', 0, 4);
  const { createZstdDecompress } = zlib as { createZstdDecompress?: (o: object) => Transform };
  try {
    if (magic.startsWith(GZIP_MAGIC)) yield* through(whole(), zlib.createGunzip(PIECE));
    else if (magic !== ZSTD_MAGIC) yield* whole();
    else if (createZstdDecompress) yield* through(whole(), createZstdDecompress(PIECE));
    else yield* unzstdInWasm(whole());
  } finally {
    // Not awaited: it queues behind a read that may be waiting on the network.
    source.return?.().catch(() => undefined);
  }
}
