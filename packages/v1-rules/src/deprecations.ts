import type { ClusterExtension, Condition } from '@olm-ts/api';
import { entriesOf } from '@olm-ts/resolver/v1';
import { selectedCatalogs, type ObservedCatalog } from './target.ts';

export type Undated = Omit<Condition, 'lastTransitionTime'>;

/** The types of the conditions that `deprecationConditions` gives. */
export const DEPRECATION_TYPES = [
  'Deprecated',
  'PackageDeprecated',
  'ChannelDeprecated',
  'BundleDeprecated',
] as const;

function condition(type: string, notices: (string | undefined)[] | undefined): Undated {
  if (!notices) {
    const message = 'deprecation status unknown: catalog data unavailable';
    return { type, status: 'Unknown', reason: 'DeprecationStatusUnknown', message };
  }
  const message = [...new Set(notices.filter(Boolean))].join('\n');
  return message
    ? { type, status: 'True', reason: 'Deprecated', message }
    : { type, status: 'False', reason: 'NotDeprecated', message: 'not deprecated' };
}

/** What a catalog says of the package, the channels that are asked for, and the installed bundle. */
export function deprecationConditions(
  extension: ClusterExtension,
  installed: { readonly name: string } | undefined,
  catalogs: readonly ObservedCatalog[],
  preferred: string | undefined,
): Undated[] {
  const { packageName = '', channels = [] } = extension.spec.source.catalog ?? {};
  const entries = selectedCatalogs(extension, catalogs)
    .sort((a, b) => +(b.name === preferred) - +(a.name === preferred) || b.priority - a.priority)
    .map((catalog) => entriesOf(catalog, packageName))
    .find(({ length }) => length > 0);
  const ofPackage = entries?.map(({ deprecations }) => deprecations?.package);
  const ofChannels = entries
    ?.filter(({ channel }) => channels.includes(channel))
    .map(({ deprecations }) => deprecations?.channel);
  const ofBundle = entries
    ?.filter(({ name }) => name === installed?.name)
    .map(({ deprecations }) => deprecations?.bundle);
  const [any, ofType, ofChannelType, ofBundleType] = DEPRECATION_TYPES;
  return [
    condition(any, entries && [ofPackage, ofChannels, ofBundle].flat()),
    condition(ofType, ofPackage),
    condition(ofChannelType, ofChannels),
    installed
      ? condition(ofBundleType, ofBundle)
      : {
          type: ofBundleType,
          status: 'Unknown',
          reason: 'Absent',
          message: 'no bundle installed yet',
        },
  ];
}
