import type { ByteStream } from '../content/bytes.ts';
import { OciError, undefinedOn } from '../errors.ts';
import type { Repository } from './repository.ts';
import { waitToRetry } from './retry.ts';

interface Upload {
  readonly digest: string;
  readonly size: number;
  /** Called for each attempt, and not at all if the repository has the blob. */
  read(): ByteStream | Iterable<Uint8Array>;
}

async function startUpload(target: Repository, digest: string, from: string | undefined) {
  const post = (query = '') => target.request({ method: 'POST', path: `blobs/uploads/${query}` });
  const mounted =
    from &&
    (await post(`?${new URLSearchParams({ mount: digest, from }).toString()}`).catch(
      undefinedOn('LOGIN_REFUSED', 'IMAGE_NOT_FOUND', 'REGISTRY_ERROR'),
    ));
  const { message, url, status } = mounted || (await post());
  message.resume();
  if (mounted && status === 201) return undefined;
  const { location = '' } = message.headers;
  if (!URL.canParse(location, url.href)) {
    throw new OciError('REGISTRY_ERROR', `${url.host} gave no address to upload to. Check it.`);
  }
  const address = new URL(location, url);
  address.searchParams.set('digest', digest);
  return address;
}

/** Streams a blob to a repository that lacks it. `from` is another of that registry that has it. */
export async function uploadBlob(target: Repository, blob: Upload, from?: string): Promise<void> {
  const { digest, size } = blob;
  const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
  for (let retries = 0; ; retries++) {
    const present = await target
      .request({ method: 'HEAD', path: `blobs/${digest}` })
      .catch(undefinedOn('IMAGE_NOT_FOUND'));
    if (present) return void present.message.resume();
    const address = await startUpload(target, digest, from);
    if (!address) return;
    try {
      // An upload that broke is at an unknown offset, so each attempt starts a new one.
      const call = { path: address.href, headers, body: () => blob.read() };
      return void (await target.requestOnce({ method: 'PUT', ...call })).message.resume();
    } catch (error) {
      await waitToRetry(error, retries, target.options);
    }
  }
}
