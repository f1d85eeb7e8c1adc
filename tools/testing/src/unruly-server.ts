import { once } from 'node:events';
import { createServer } from 'node:http2';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadProtocol } from '@olm-ts/catalog/server';

function frame(method, message) {
  const body = loadProtocol().registry.methods[method].responseSerialize(message);
  const header = Buffer.alloc(5);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

const listed = (n, properties: object[] = []) =>
  frame('ListBundles', {
    csvName: `p.v1.0.${n}`,
    packageName: 'p',
    channelName: 's',
    bundlePath: 'registry.example/unused:1',
    version: `1.0.${n}`,
    properties,
  });

/** What each kind of server answers to ListBundles. */
const LISTS = {
  /** Small on the wire, and twenty times that when parsed. */
  *swollen() {
    for (let n = 0; n < 3; n++)
      yield listed(n, [{ type: 'x', value: `[${n}${',{}'.repeat(40_000)}]` }]);
  },
  *endless() {
    for (let n = 0; ; n++) yield listed(n);
  },
  async *dripping() {
    for (let n = 0; ; n++) yield await sleep(500, listed(n), { ref: false });
  },
  /** It has one bundle, and never describes it. */
  *shy() {
    yield listed(0);
  },
};

/** A registry server on the loopback that behaves as one of `LISTS`, is `silent`, or is `dropping`. */
export async function startUnrulyServer(kind) {
  const sessions = new Set();
  let connections = 0;
  const server = createServer().on('session', (session) => {
    connections++;
    sessions.add(session);
    session.on('error', () => {}).on('close', () => sessions.delete(session));
    if (kind === 'dropping') setTimeout(() => session.destroy(), 20);
  });
  server.on('stream', (stream, { ':path': path }) => {
    stream.on('error', () => {}).resume();
    if (!LISTS[kind] || path.endsWith('/GetBundle')) return;
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    if (path.endsWith('/ListBundles')) return void Readable.from(LISTS[kind]()).pipe(stream);
    const channel = { name: 's', csvName: 'p.v1.0.0' };
    stream.end(
      frame('GetPackage', { name: 'p', defaultChannelName: 's', channels: [channel, channel] }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    connections: () => connections,
    stop() {
      for (const session of sessions) session.destroy();
      server.close();
    },
  };
}
