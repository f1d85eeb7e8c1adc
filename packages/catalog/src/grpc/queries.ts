import type { CatalogEntry, GroupVersionKind } from '@olm-ts/api';
import type { Catalog, CatalogChannel, CatalogPackage } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { valuesOf } from '../fbc/properties.ts';
import { csvAmong, defaultHeadOf } from '../store/create-catalog.ts';
import { quote } from '../wording.ts';
import { messageOf, noticeOf } from './bundle-messages.ts';
import type { BundleMessage, PackageMessage } from './protocol.ts';

type Request = Record<'name' | 'pkgName' | 'channelName' | 'csvName', string> & GroupVersionKind;

/** The answers to the registry API's ten methods. The messages of errors are those that opm gives. */
export function registryQueries(catalog: Catalog) {
  function packageNamed(name: string): CatalogPackage {
    return catalog.packages.get(name) ?? fail(`package ${quote(name)} not found`);
  }

  function channelOf({ pkgName, channelName }: Request): CatalogChannel {
    const channel = packageNamed(pkgName).channels.find(({ name }) => name === channelName);
    return channel ?? fail(`package ${quote(pkgName)}, channel ${quote(channelName)} not found`);
  }

  async function withContent(entry: CatalogEntry): Promise<BundleMessage> {
    const manifests = await catalog.manifestsOf(entry);
    const csv = (manifests && csvAmong(manifests)) ?? (await catalog.csvOf(entry));
    const csvJson = csv ? JSON.stringify(csv) : '';
    const object = manifests?.map((each) => JSON.stringify(each)) ?? (csv ? [csvJson] : []);
    return { ...messageOf(entry), csvJson, object };
  }

  async function single(entry: CatalogEntry): Promise<BundleMessage> {
    return { ...(await withContent(entry)), replaces: '', skips: [] };
  }

  function getBundle(request: Request): Promise<BundleMessage> {
    const { pkgName, channelName, csvName } = request;
    const place = `package ${quote(pkgName)}, channel ${quote(channelName)}`;
    const entry = channelOf(request).entries.find(({ name }) => name === csvName);
    return single(entry ?? fail(`${place}, bundle ${quote(csvName)} not found`));
  }

  return {
    ListPackages: () => [...catalog.packages.keys()].map((name) => ({ name })),

    GetPackage({ name }: Request): PackageMessage {
      const { channels, defaultChannel, deprecation } = packageNamed(name);
      return {
        name,
        channels: channels.map((channel) => ({
          name: channel.name,
          csvName: channel.head,
          deprecation: noticeOf(channel.deprecation),
        })),
        defaultChannelName: defaultChannel,
        deprecation: noticeOf(deprecation),
      };
    },

    GetBundle: getBundle,

    GetBundleForChannel: (request: Request) =>
      getBundle({ ...request, csvName: channelOf(request).head }),

    GetChannelEntriesThatReplace({ csvName }: Request) {
      const rows = catalog.entries.filter(supersedes(csvName)).map((entry) => rowOf(entry));
      return rows.length > 0 ? rows : fail(`no channel entries found that replace ${csvName}`);
    },

    GetBundleThatReplaces(request: Request) {
      const place = `package ${quote(request.pkgName)}, channel ${quote(request.channelName)}`;
      const entry = channelOf(request).entries.find(supersedes(request.csvName));
      return single(entry ?? fail(`no entry found for ${place}`));
    },

    GetChannelEntriesThatProvide(api: Request) {
      const rows = catalog.entries.filter(provides(api)).flatMap((entry) => rowsOf(entry));
      return rows.length > 0 ? rows : noProviders(api);
    },

    GetLatestChannelEntriesThatProvide(api: Request) {
      const channels = [...catalog.packages.values()].flatMap((pkg) => pkg.channels);
      const rows = channels.flatMap(({ head, entries }) => {
        const isListed = (skip: string) => entries.some(({ name }) => name === skip);
        const providers = entries.filter(({ name }) => name === head).filter(provides(api));
        return providers.flatMap((entry) => rowsOf(entry, entry.skips?.filter(isListed)));
      });
      return rows.length > 0 ? rows : noProviders(api);
    },

    GetDefaultBundleThatProvides(api: Request) {
      const heads = [...catalog.packages.values()].flatMap((pkg) => defaultHeadOf(pkg) ?? []);
      const entry = heads.find(provides(api));
      return single(entry ?? fail(`no entry found that provides ${describeApi(api)}`));
    },

    async *ListBundles() {
      for (const entry of catalog.entries) {
        yield entry.image ? messageOf(entry) : await withContent(entry);
      }
    },
  };
}

function fail(message: string): never {
  throw new CatalogError('CATALOG_NO_MATCH', message);
}

function describeApi({ group, version, kind }: GroupVersionKind): string {
  return `group:${quote(group)} version:${quote(version)} kind:${quote(kind)}`;
}

function noProviders(api: GroupVersionKind): never {
  return fail(`no channel entries found that provide ${describeApi(api)}`);
}

function supersedes(name: string) {
  return ({ replaces = '', skips }: CatalogEntry) => replaces === name || skips?.includes(name);
}

function provides({ group, version, kind }: GroupVersionKind) {
  return ({ properties }: CatalogEntry) =>
    valuesOf(properties, 'olm.gvk').some(
      (api) => api.kind === kind && api.group === group && api.version === version,
    );
}

function rowOf(entry: CatalogEntry, replaces = entry.replaces ?? '') {
  const { package: packageName, channel: channelName, name: bundleName } = entry;
  return { packageName, channelName, bundleName, replaces };
}

function rowsOf(entry: CatalogEntry, skips = entry.skips ?? []) {
  const others = skips.filter((skip) => skip !== entry.replaces);
  return [rowOf(entry), ...others.map((skip) => rowOf(entry, skip))];
}
