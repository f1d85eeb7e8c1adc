import { status, type ServiceError } from '@grpc/grpc-js';
import { byName, getOrCreate, groupBy, type CatalogEntry } from '@olm-ts/api';
import type {
  BundleName,
  Catalog,
  CatalogPackage,
  CatalogProblem,
  LoadOptions,
} from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { ShapeError } from '../fbc/decoders.ts';
import { parseManifests } from '../fbc/inline-manifests.ts';
import { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import {
  bundleKey,
  createCatalog,
  csvAmong,
  deprecationsOf,
  type Content,
} from '../store/create-catalog.ts';
import { Interner } from '../store/interner.ts';
import { fillSpool, type Span, type Spool } from '../store/spool.ts';
import { quote } from '../wording.ts';
import { propertiesOf } from './bundle-messages.ts';
import type { BundleMessage, PackageMessage, RegistryMethod } from './protocol.ts';

export interface RegistryCalls {
  unary<T>(method: RegistryMethod, request: object, options: LoadOptions): Promise<T>;
  stream<T>(method: RegistryMethod, options: LoadOptions): AsyncIterable<T>;
}

/** What ListBundles says of an entry. The rest comes from GetPackage. */
type Listed = Omit<CatalogEntry, 'defaultChannel' | 'deprecations'> & { notice?: string };

const CONCURRENT_CALLS = 8;
/** A meter cannot see a reply that is still arriving, so fewer may be under way. */
const CONCURRENT_METERED_CALLS = 2;
const DESCRIBING_MS = 5 * 60_000;
const CHANNEL_BYTES = 256;

export function readRegistry(calls: RegistryCalls, options: LoadOptions): Promise<Catalog> {
  const { meter } = options;
  return fillSpool(meter, async (spool) => {
    const budget = new Budget(meter);
    const interner = new Interner(budget);
    const pace = createPacer(options);
    const listed = new Map<string, Listed[]>();
    const inline = new Map<string, Span>();
    const problems = new Map<string, CatalogProblem>();

    for await (const bundle of calls.stream<BundleMessage>('ListBundles', options)) {
      await pace();
      try {
        const entry = listedEntryOf(bundle, interner);
        getOrCreate(listed, entry.package, () => []).push(entry);
        if (entry.image || inline.has(bundleKey(entry))) continue;
        const json = Buffer.from(JSON.stringify(objectsOf(bundle)));
        budget.spend('totalBytes', json.length);
        inline.set(bundleKey(entry), spool.append(json));
      } catch (error) {
        if (!(error instanceof SyntaxError || error instanceof ShapeError)) throw error;
        const message = `bundle ${quote(bundle.csvName)} has a malformed property: ${error.message}.`;
        budget.spend('problems');
        const name = interner.text(bundle.packageName);
        problems.set(name, { package: name, message: interner.text(message) });
      }
    }

    const waiting = [...listed].filter(([name]) => !problems.has(name));
    const packages: CatalogPackage[] = [];
    const deadline = Date.now() + DESCRIBING_MS;
    const describeWaiting = async () => {
      for (let next; (next = waiting.pop());) {
        const [name, entries] = next;
        if (Date.now() > deadline) throw tooSlow();
        try {
          const message = await calls.unary<PackageMessage>('GetPackage', { name }, options);
          await pace();
          budget.keep(CHANNEL_BYTES * message.channels.length);
          budget.spend('indexCharacters', JSON.stringify(message).length);
          packages.push(packageOf(name, message, entries));
        } catch (error) {
          if (!isAboutTheRequest(error)) {
            // The load has failed, so the other callers must not go on.
            waiting.length = 0;
            throw error;
          }
          problems.set(name, { package: name, message: interner.text(error.message) });
        }
      }
    };
    const length = meter ? CONCURRENT_METERED_CALLS : CONCURRENT_CALLS;
    await Promise.all(Array.from({ length }, describeWaiting));
    const content = registryContent(calls, spool, inline);
    return createCatalog(packages, [...problems.values()], content, budget);
  });
}

function tooSlow(): CatalogError {
  return new CatalogError(
    'CATALOG_UNAVAILABLE',
    `The registry server took over ${DESCRIBING_MS / 60_000} minutes to describe its packages. Look at its log.`,
  );
}

/** The server is there, and cannot answer this one question. */
function isAboutTheRequest(error: unknown): error is CatalogError {
  const code = error instanceof CatalogError && (error.cause as ServiceError | undefined)?.code;
  return code === status.UNKNOWN || code === status.NOT_FOUND;
}

function listedEntryOf(bundle: BundleMessage, interner: Interner): Listed {
  const { csvName: name, replaces, skipRange, bundlePath, deprecation } = bundle;
  return {
    // SQLite servers send one empty name for no skips.
    ...interner.entry({ name, replaces, skipRange, skips: bundle.skips.filter(Boolean) }),
    package: interner.text(bundle.packageName),
    channel: interner.text(bundle.channelName),
    version: interner.text(bundle.version),
    properties: propertiesOf(bundle, interner),
    image: bundlePath ? interner.text(bundlePath) : undefined,
    notice: deprecation ? interner.text(deprecation.message) : undefined,
  };
}

function objectsOf({ object, csvJson }: BundleMessage): string[] {
  return object.length > 0 || !csvJson ? object : [csvJson];
}

function packageOf(name: string, message: PackageMessage, listed: Listed[]): CatalogPackage {
  const defaultChannel = message.defaultChannelName;
  const deprecation = message.deprecation?.message;
  const byChannel = groupBy(listed, ({ channel }) => channel);
  // A channel that is named again would multiply its entries.
  const distinct = new Map(message.channels.map((channel) => [channel.name, channel]));
  const channels = [...distinct.values()].sort(byName).map((channel) => {
    const notice = channel.deprecation?.message;
    const entries = (byChannel.get(channel.name) ?? [])
      .sort(byName)
      .map(({ notice: bundle, ...entry }) => ({
        ...entry,
        defaultChannel,
        deprecations: deprecationsOf({ package: deprecation, channel: notice, bundle }),
      }));
    return { name: channel.name, head: channel.csvName, entries, deprecation: notice };
  });
  return { name, defaultChannel, channels, deprecation };
}

function registryContent(calls: RegistryCalls, spool: Spool, inline: Map<string, Span>): Content {
  async function manifestsOf(bundle: BundleName) {
    const span = inline.get(bundleKey(bundle));
    const texts = span && ((await spool.readJson(span)) as string[]);
    return texts?.length ? parseManifests(texts, bundle.name) : undefined;
  }

  return {
    manifestsOf,
    async csvOf(bundle, { signal } = {}) {
      const manifests = await manifestsOf(bundle);
      if (manifests) return csvAmong(manifests);
      const { package: pkgName, channel: channelName, name: csvName } = bundle;
      const request = { pkgName, channelName, csvName };
      const { csvJson } = await calls.unary<BundleMessage>('GetBundle', request, { signal });
      return csvJson ? csvAmong(parseManifests([csvJson], bundle.name)) : undefined;
    },
    close: () => spool.close(),
  };
}
