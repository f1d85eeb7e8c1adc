import { newestVersionFirst, type ClusterServiceVersion } from '@olm-ts/api';
import type { Catalog, CatalogChannel, CatalogPackage } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';
import { deprecationOf, type DefaultHead } from './labels.ts';
import {
  csvDescriptionSchema,
  textMap,
  type CsvDescription,
  type PackageChannel,
} from './schema.ts';

/** Characters of one package's descriptions, in a metered catalog. Later channels go without. */
const METERED_DESCRIPTIONS = 4 * 2 ** 20;

/** A package's channels as JSON. With a `failure`, some lack their description. */
export async function describePackage(catalog: Catalog, pkg: CatalogPackage) {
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
  return { head, json: Buffer.from(JSON.stringify(channels)), failure };
}

/** Without `head`, the channel is still listed, since it can still be subscribed to. */
function describeChannel(
  channel: CatalogChannel,
  head: ClusterServiceVersion | undefined,
): PackageChannel {
  const version = channel.entries.find(({ name }) => name === channel.head)?.version;
  return {
    name: channel.name,
    currentCSV: channel.head,
    currentCSVDesc: { ...describeCsv(head), version },
    deprecation: deprecationOf(channel.deprecation),
    entries: channel.entries
      .filter(({ properties }) => !properties.some(({ type }) => type === 'olm.deprecated'))
      .sort((a, b) => newestVersionFirst(a.version, b.version))
      .map(({ name, version, deprecations }) => ({
        name,
        version,
        deprecation: deprecationOf(deprecations?.bundle),
      })),
  };
}

function describeCsv(csv: ClusterServiceVersion | undefined): CsvDescription {
  const spec: Partial<ClusterServiceVersion['spec']> = csv?.spec ?? {};
  const description = csvDescriptionSchema.parse({
    ...spec,
    annotations: csv?.metadata?.annotations,
    nativeApis: spec.nativeAPIs,
    relatedImages: imagesOf(spec),
  });
  // Consoles read inside these three without checking that they exist.
  const { provider = {}, customresourcedefinitions = {}, apiservicedefinitions = {} } = description;
  return { ...description, provider, customresourcedefinitions, apiservicedefinitions };
}

function imagesOf({ install, relatedImages }: Partial<ClusterServiceVersion['spec']>) {
  const containers = [install?.spec?.deployments].flat().flatMap((deployment) => {
    const pod = deployment?.spec?.template?.spec;
    return [pod?.containers, pod?.initContainers].flat();
  });
  const images = [containers, relatedImages].flat().flatMap((holder) => holder?.image || []);
  return images.length > 0 ? [...new Set(images)] : undefined;
}
