import { createHash, randomUUID } from 'node:crypto';
import {
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  utimes,
  writeFile,
  type FileHandle,
} from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { PullOptions } from './options.ts';
import { findImage } from './registry/pull.ts';

/** The folder `name` of this user's cache: under `$XDG_CACHE_HOME/olm-ts`, or `~/.cache/olm-ts`. */
export function cacheDirectory(name: string, env = process.env): string {
  return resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'olm-ts', name);
}

export interface DigestCacheOptions {
  /** Entries of another version are not seen. Change it when the same image would give other bytes. */
  readonly version?: string;
  /** What `trim` leaves. The default is 512 MiB. */
  readonly maxBytes?: number;
}

/** An entry that is too large for memory. Its owner checks it for damage, and closes `handle`. */
export interface CacheFile {
  readonly handle: FileHandle;
  /** Makes a draft the entry for its key. Whoever has the one before open can go on reading it. */
  commit(): Promise<void>;
  /** Takes it out of the cache, unless another has taken its place. */
  remove(): Promise<void>;
}

/** An entry, or a draft of one. */
const OWN_NAME = /^[a-f\d]{64}(\.[a-f\d-]{36})?$/;
const CHECKSUM_BYTES = 32;
const sha256 = (content: string | Uint8Array) => createHash('sha256').update(content).digest();
const ignore = () => undefined;

/**
 * Keeps on disk what was made of an image, by its digest. Several programs may share the directory.
 * A cache that is damaged, full or read-only only misses. It grants nothing, so read it through
 * `getImage` unless the image has just been checked.
 */
export class DigestCache {
  readonly #directory: string;
  readonly #version: string;
  readonly #maxBytes: number;
  #hasGrown = false;

  constructor(directory: string, { version = '', maxBytes = 2 ** 29 }: DigestCacheOptions = {}) {
    this.#directory = directory;
    this.#version = version;
    this.#maxBytes = maxBytes;
  }

  #pathOf(digest: string): string {
    return join(this.#directory, sha256(`${this.#version} ${digest}`).toString('hex'));
  }

  /** What is kept for an image. As with a pull, the registry must grant it and `checkImage` pass it. */
  async getImage(reference: string, options: PullOptions = {}): Promise<Buffer | undefined> {
    const found = await findImage(reference, options);
    const content = await this.get(found.digest);
    if (content) await options.checkImage?.(found);
    return content;
  }

  async get(digest: string): Promise<Buffer | undefined> {
    const path = this.#pathOf(digest);
    const stored = await readFile(path).catch(ignore);
    const content = stored?.subarray(CHECKSUM_BYTES);
    if (!content || !stored?.subarray(0, CHECKSUM_BYTES).equals(sha256(content))) return undefined;
    await utimes(path, new Date(), new Date()).catch(ignore);
    return content;
  }

  async put(digest: string, content: Uint8Array): Promise<void> {
    if (content.length > this.#maxBytes) return;
    const draft = this.#pathOf(randomUUID());
    this.#hasGrown = true;
    try {
      // Images may be private.
      await mkdir(this.#directory, { recursive: true, mode: 0o700 });
      await writeFile(draft, [sha256(content), content], { mode: 0o600 });
      await rename(draft, this.#pathOf(digest));
    } catch {
      await rm(draft, { force: true }).catch(ignore);
    }
  }

  async openFile(key: string): Promise<CacheFile | undefined> {
    const path = this.#pathOf(key);
    await utimes(path, new Date(), new Date()).catch(ignore);
    return this.#fileAt(path, path, 'r');
  }

  /** An empty file to write an entry in, unless the cache cannot be written. */
  async draftFile(key: string): Promise<CacheFile | undefined> {
    const path = this.#pathOf(key);
    await mkdir(this.#directory, { recursive: true, mode: 0o700 }).catch(ignore);
    // A program that was killed has left its draft behind.
    for (const name of await this.#names()) {
      if (name.startsWith(`${basename(path)}.`))
        await rm(join(this.#directory, name)).catch(ignore);
    }
    this.#hasGrown = true;
    return this.#fileAt(`${path}.${randomUUID()}`, path, 'wx+');
  }

  async #fileAt(path: string, entry: string, flags: string): Promise<CacheFile | undefined> {
    const handle = await open(path, flags, 0o600).catch(ignore);
    if (!handle) return undefined;
    return {
      handle,
      commit: () => rename(path, entry).then(() => void (path = entry), ignore),
      async remove() {
        const [named, own] = await Promise.all([stat(path).catch(ignore), handle.stat()]);
        if (named?.ino === own.ino) await rm(path).catch(ignore);
      },
    };
  }

  async #names(): Promise<string[]> {
    const names = (await readdir(this.#directory).catch(ignore)) ?? [];
    return names.filter((name) => OWN_NAME.test(name));
  }

  /**
   * Removes the least recently used entries that are past the limit, and those last used before
   * `usedSince`. Call it after a run of writes.
   */
  async trim(usedSince = 0): Promise<void> {
    if (!this.#hasGrown && !usedSince) return;
    this.#hasGrown = false;
    const entries = [];
    for (const name of await this.#names()) {
      const path = join(this.#directory, name);
      const info = await stat(path).catch(ignore);
      if (info) entries.push({ path, size: info.size, usedAt: info.mtimeMs });
    }
    let total = 0;
    for (const { path, size, usedAt } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      total += size;
      if (total > this.#maxBytes || usedAt < usedSince)
        await rm(path, { force: true }).catch(ignore);
    }
  }
}
