import { isDeepStrictEqual } from 'node:util';
import { typeMeta, v1Kinds, type ClusterCatalog, type ClusterExtension } from '@olm-ts/api';
import type { InstalledOperator, ResolverCatalog } from '@olm-ts/resolver';
import { unmetDependencies } from '@olm-ts/resolver/v1';
import { chooseTarget, type ObservedCatalog, type Offer } from '@olm-ts/v1-rules';

/** What a ClusterExtension would install, upgrade by upgrade. */
export interface ExtensionPreview {
  readonly name: string;
  /** The bundle that it starts from, if it has one. */
  readonly installed?: string | undefined;
  readonly steps: readonly {
    readonly name: string;
    readonly version: string;
    readonly channel: string;
    readonly catalog: string;
    readonly image?: string | undefined;
  }[];
  /** Why it cannot be resolved. */
  readonly failure?: string | undefined;
  /** What its last bundle requires, and nothing else in the preview provides. */
  readonly requires: readonly string[];
}

interface Setting {
  readonly catalogs: readonly ResolverCatalog[];
  /** Whether a catalog has no name of its own. It may then stand for any that a selector asks for. */
  readonly hasUnnamed: boolean;
  /** The ClusterCatalogs of the files, which give a catalog of the same name its labels and priority. */
  readonly declared: readonly ClusterCatalog[];
  readonly installed: readonly InstalledOperator[];
}

function observed({ catalogs, declared }: Setting): ObservedCatalog[] {
  return catalogs.map(({ name, priority, entries }) => ({
    catalog: { entries },
    source: declared.find(({ metadata }) => metadata.name === name) ?? {
      ...typeMeta(v1Kinds.ClusterCatalog),
      metadata: { name },
      spec: { source: { type: 'Image' }, priority },
    },
  }));
}

function pathOf({ spec, status, ...rest }: ClusterExtension, setting: Setting) {
  const catalog = { packageName: '', ...spec.source.catalog };
  if (setting.hasUnnamed) delete catalog.selector;
  const given = setting.installed.find((each) => each.package === catalog.packageName);
  const start =
    status?.install?.bundle ?? (given && { name: given.name, version: given.version ?? '' });
  const request = {
    ...rest,
    metadata: { name: rest.metadata.name },
    spec: { ...spec, source: { ...spec.source, catalog } },
  };
  const catalogs = observed(setting);
  const offers: Offer[] = [];
  for (const seen = new Set([start?.name]); ;) {
    const bundle = offers.at(-1)?.entry ?? start;
    const target = chooseTarget(request, bundle && { current: bundle }, catalogs);
    if (target.kind !== 'offer' || seen.has(target.entry.name)) {
      const { message, remedy = '' } = 'setback' in target ? target.setback : {};
      return {
        start,
        offers,
        failure: message && `${message.replace(/\.$/, '')}. ${remedy}`.trim(),
      };
    }
    seen.add(target.entry.name);
    offers.push(target);
  }
}

/** Resolves each extension by itself, as the controller does. `others` are the preview's other operators. */
export async function previewExtensions(
  extensions: readonly ClusterExtension[],
  setting: Setting,
  others: readonly InstalledOperator[],
): Promise<ExtensionPreview[]> {
  const paths = extensions.map((each) => ({ name: each.metadata.name, ...pathOf(each, setting) }));
  const ends = paths.flatMap(({ offers }) => offers.at(-1)?.entry ?? []);
  const previews = [];
  for (const { name, start, offers, failure } of paths) {
    const last = offers.at(-1)?.entry;
    const present = [...others, ...setting.installed, ...ends].filter(
      (it) => it.package !== last?.package,
    );
    const provides = (api: { group: string; version: string; kind: string }) =>
      present.some(({ properties }) =>
        properties.some(
          ({ type, value }) => type === 'olm.gvk' && isDeepStrictEqual(value, { ...api }),
        ),
      );
    const requires = last
      ? await unmetDependencies(last, present, (api) => Promise.resolve(provides(api)))
      : [];
    const steps = offers.map(({ from, entry: { name, version, channel, image } }) => {
      return { name, version, channel, catalog: from.source.metadata.name, image };
    });
    previews.push({ name, installed: start?.name, steps, failure, requires });
  }
  return previews;
}
