import { keyOf, type Metadata } from '@olm-ts/api';

/** A watch that lags further than this has fallen out of the server's history, and lists again. */
const REMEMBER_DELETIONS_MS = 300_000;

/**
 * Remembers the writes that a watch has not reached yet, so that older events cannot undo them.
 * It orders resource versions as numbers, which holds for everything that the API server stores.
 */
export class OwnWrites {
  #watched = 0;
  readonly #versions = new Map<string, number>();
  /** By UID, because the answer to a delete carries no resource version. */
  readonly #deletedAt = new Map<string, number>();

  /** Records a write, and says whether it is newer than everything seen of that object. */
  recordWrite(metadata: Metadata): boolean {
    const version = Number(metadata.resourceVersion);
    if (!(version > this.#watched) || this.supersedes(metadata)) return false;
    this.#versions.set(keyOf(metadata), version);
    return true;
  }

  recordDeletion(uid: string): void {
    this.#deletedAt.set(uid, Date.now());
  }

  /** Whether a recorded write is at least as new as this state of an object. */
  supersedes(metadata: Metadata): boolean {
    const written = this.#versions.get(keyOf(metadata)) ?? -1;
    return this.wasDeleted(metadata) || written >= Number(metadata.resourceVersion);
  }

  /** Whether the object was written after the list or event that was last reached. */
  isAhead(metadata: Metadata): boolean {
    return (this.#versions.get(keyOf(metadata)) ?? -1) > this.#watched;
  }

  /** Notes a watch event, and says whether it is news. */
  admitEvent(metadata: Metadata, deleted: boolean): boolean {
    const superseded = this.supersedes(metadata);
    this.#watched = Number(metadata.resourceVersion);
    if (this.isAhead(metadata)) return false;
    this.#versions.delete(keyOf(metadata));
    return deleted || !superseded;
  }

  /** Notes a bookmark or a finished list, and forgets the writes that it covers. */
  reach(resourceVersion: string): void {
    this.#watched = Number(resourceVersion);
    for (const [key, version] of this.#versions) {
      if (version <= this.#watched) this.#versions.delete(key);
    }
    for (const [uid, time] of this.#deletedAt) {
      if (Date.now() - time > REMEMBER_DELETIONS_MS) this.#deletedAt.delete(uid);
    }
  }

  wasDeleted({ uid = '' }: Metadata): boolean {
    return this.#deletedAt.has(uid);
  }
}
