import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { digestOf, parseJson, readAll, verified, type ByteStream } from './content/bytes.ts';
import { selectFiles, type FileLimits, type ImageFile, type PathFilter } from './content/files.ts';
import { assembleImage, imageOf, type Image, type ImageConfig } from './content/image.ts';
import { resolveManifest, type Descriptor } from './content/manifest.ts';
import { tarEntries } from './content/tar.ts';
import { OciError, quoted } from './errors.ts';

interface ArchiveOptions {
  readonly signal?: AbortSignal | undefined;
}

interface SavedImage {
  readonly Config: string;
  readonly Layers: string[];
}

/** A tar file, read from the start for each part so that nothing is unpacked to disk. */
class Archive {
  readonly name: string;
  readonly #signal: AbortSignal | undefined;

  constructor(name: string, { signal }: ArchiveOptions) {
    this.name = name;
    this.#signal = signal;
  }

  entries() {
    return tarEntries(createReadStream(this.name, { signal: this.#signal }), this.name);
  }

  async *stream(path: string, followLink = true): ByteStream {
    for await (const entry of this.entries()) {
      if (entry.path !== path) continue;
      // Older versions of `docker save` store a repeated layer as a link to the first.
      if (entry.type === 'link' && followLink) {
        yield* this.stream(posix.join(posix.dirname(path), entry.linkTarget), false);
      } else yield* entry.content;
      return;
    }
    throw this.invalid(`lacks ${quoted(path)}`);
  }

  read(path: string): Promise<Buffer> {
    return readAll(this.stream(path), `${quoted(path)} in ${this.name}`);
  }

  invalid(problem: string): OciError {
    return new OciError('INVALID_IMAGE', `${this.name} ${problem}. Save one image to it anew.`);
  }
}

async function openLayout(archive: Archive): Promise<Image> {
  const { name } = archive;
  const blob = (part: Descriptor) =>
    verified(archive.stream(`blobs/${part.digest.replace(':', '/')}`), part, name);
  const store = { name, blob, manifest: blob };
  const index = await archive.read('index.json');
  const manifest = await resolveManifest(index, store);
  const { manifests = [] } = parseJson<{ manifests: (Descriptor | null)[] }>(index, name);
  const images = new Set(manifests.filter((entry) => !entry?.platform).map((m) => m?.digest));
  if (images.size > 1) throw archive.invalid(`holds ${images.size} images`);
  return assembleImage([...images][0] ?? digestOf(index), manifest, store);
}

async function openSaved(archive: Archive): Promise<Image> {
  const { name } = archive;
  const images = parseJson<(SavedImage | null)[]>(await archive.read('manifest.json'), name);
  const { Config, Layers } = images[0] ?? {};
  if (typeof Config !== 'string' || !Array.isArray(Layers)) throw archive.invalid('holds no image');
  if (images.length !== 1) throw archive.invalid(`holds ${images.length} images`);
  const config = await archive.read(Config);
  return imageOf(
    { name, digest: digestOf(config) },
    parseJson<ImageConfig>(config, `The config of ${name}`),
    Layers.map((layer) => () => archive.stream(String(layer))),
  );
}

/**
 * Opens the output of `docker save` or `podman save`, or an OCI layout in a tar. Resolves to
 * undefined for a tar of anything else.
 */
export async function openImageArchive(
  path: string,
  options: ArchiveOptions = {},
): Promise<Image | undefined> {
  const archive = new Archive(path, options);
  let saved = false;
  for await (const entry of archive.entries()) {
    if (entry.path === 'oci-layout') return openLayout(archive);
    saved ||= entry.path === 'manifest.json';
  }
  return saved ? openSaved(archive) : undefined;
}

/** Streams the chosen files of a tar, tar.gz or tar.zst. */
export function archiveFiles(
  path: string,
  filter: PathFilter,
  options: ArchiveOptions & FileLimits = {},
): AsyncIterable<ImageFile> {
  return selectFiles(new Archive(path, options).entries(), filter, options, path);
}
