import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Catalog, CatalogPackage } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';
import { describeChannel, type DefaultHead } from './describe.ts';
import { textMap, type PackageChannel } from './schema.ts';

/** Characters of one package's descriptions, in a metered catalog. Later channels go without. */
const METERED_DESCRIPTIONS = 4 * 2 ** 20;
const CONTENT_BYTES = 1024;

/** The part of a PackageManifest that comes from the catalog's content. */
export interface PackageContent extends DefaultHead {
  /** Its `PackageChannel`s. */
  channelsJson(): Buffer;
}

/**
 * Reads each package's channel heads when they are first asked for, and keeps the result,
 * compressed, for as long as that version of the catalog lives. So it outlasts a catalog's outage.
 */
export class PackageContents {
  readonly #contents = new WeakMap<CatalogPackage, Promise<PackageContent>>();
  readonly #onError: (error: Error) => void;

  constructor(onError: (error: Error) => void) {
    this.#onError = onError;
  }

  get(catalog: Catalog, pkg: CatalogPackage): Promise<PackageContent> {
    const content = this.#contents.get(pkg) ?? this.#read(catalog, pkg);
    this.#contents.set(pkg, content);
    return content;
  }

  async #read(catalog: Catalog, pkg: CatalogPackage): Promise<PackageContent> {
    let failure: Error | undefined;
    let head: DefaultHead = { provider: {}, labels: {} };
    const channels: PackageChannel[] = [];
    const { meter } = catalog;
    let room = METERED_DESCRIPTIONS;
    for (const channel of pkg.channels) {
      const isWanted = room > 0 || channel.name === pkg.defaultChannel;
      const csv = !isWanted
        ? undefined
        : await catalog
            .csvOf(
              { package: pkg.name, channel: channel.name, name: channel.head },
              { withoutIcon: true },
            )
            .catch((error: unknown) => void (failure = toError(error)));
      await meter?.pace();
      const described = describeChannel(channel, csv);
      channels.push(described);
      if (meter) room -= JSON.stringify(described.currentCSVDesc).length;
      if (channel.name !== pkg.defaultChannel) continue;
      const { provider = {} } = described.currentCSVDesc;
      // Copied, because a string that was parsed from YAML keeps its whole document alive.
      head = structuredClone({ provider, labels: textMap.parse(csv?.metadata?.labels) ?? {} });
    }
    if (failure) {
      this.#contents.delete(pkg);
      const message = `Package "${pkg.name}" is listed without its description: ${failure.message}`;
      this.#onError(new Error(message, { cause: failure }));
    }
    const json = Buffer.from(JSON.stringify(channels));
    // Copied, because zlib returns a slice of a larger buffer.
    const bytes = new Uint8Array(deflateRawSync(json, { level: 1 }));
    try {
      if (!failure)
        meter?.hold('memory', CONTENT_BYTES + bytes.length + 4 * JSON.stringify(head).length);
    } catch {
      // There is no room to keep it, so the next request reads it again.
      this.#contents.delete(pkg);
    }
    return packed(head, bytes, json.length);
  }
}

function packed(head: DefaultHead, bytes: Uint8Array, size: number): PackageContent {
  return {
    ...head,
    channelsJson: () => inflateRawSync(bytes, { chunkSize: Math.max(size + 1, 64) }),
  };
}
