import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { createAgent, proxyFor, throughProxy } from '@olm-ts/network';

const MAX_REDIRECTS = 5;
/** A firewall that drops packets must not look like a slow download. */
const SILENCE_MS = 20_000;

async function get(url: URL, signal: AbortSignal | undefined) {
  const agent = await createAgent(url);
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), SILENCE_MS);
  try {
    const stop = AbortSignal.any([silence.signal, ...(signal ? [signal] : [])]);
    const request = (url.protocol === 'https:' ? https : http).get(url, { agent, signal: stop });
    const [response] = (await once(request, 'response', { signal: stop })) as [IncomingMessage];
    const reading = buffer(response);
    response.on('data', () => timer.refresh());
    return {
      status: response.statusCode,
      location: response.headers.location,
      body: await reading,
    };
  } catch (cause) {
    const why = silence.signal.aborted
      ? `no answer for ${SILENCE_MS / 1000} s`
      : (cause as Error).message;
    throw new Error(`${nameOf(url)} is unreachable${throughProxy(proxyFor(url))} (${why}).`, {
      cause,
    });
  } finally {
    clearTimeout(timer);
    agent.destroy();
  }
}

/** Without a mirror's login, or a redirect's signature. */
export const nameOf = ({ origin, pathname }: URL) => origin + pathname;

/** Fetches a file, through the proxy that the environment names. */
export async function download(address: string, signal?: AbortSignal): Promise<Buffer> {
  let url = new URL(address);
  for (let redirects = 0; ; redirects++) {
    const { status, location, body } = await get(url, signal);
    if (status === 200) return body;
    const next = location === undefined ? undefined : new URL(location, url);
    // A checksum proves nothing if it came in the clear.
    if (!next || redirects === MAX_REDIRECTS || ![url.protocol, 'https:'].includes(next.protocol))
      throw new Error(`${nameOf(url)} answered ${status}${throughProxy(proxyFor(url))}.`);
    url = next;
  }
}

/** As `download`, but refuses a file that does not have this hexadecimal checksum. */
export async function downloadChecked(
  address: string,
  [algorithm, checksum]: readonly ['sha256' | 'sha512', string],
  signal?: AbortSignal,
): Promise<Buffer> {
  const bytes = await download(address, signal);
  if (createHash(algorithm).update(bytes).digest('hex') === checksum) return bytes;
  throw new Error(`${nameOf(new URL(address))} does not match its published checksum.`);
}
