// A Subscription in an extension's words and back, with all that the other API cannot say.
import {
  ANNOTATIONS,
  kinds,
  parseDuration,
  parseTolerantVersion,
  typeMeta,
  V1_LABELS,
  v1Kinds,
  type CatalogSource,
  type ClusterCatalog,
  type ClusterExtension,
  type Deployment,
  type ObjectName,
  type OperatorGroup,
  type Subscription,
  type SubscriptionConfig,
} from '@olm-ts/api';
import { isInVersionRange } from '@olm-ts/resolver';
import { parseVersionConstraint } from '@olm-ts/resolver/v1';
import { selectorOf } from '@olm-ts/tenancy';
import { inlineOf } from './config.ts';
import { CONVERT } from './hand-over.ts';

/** A request of the other API, and in sentences how it behaves otherwise. */
export interface Translation<T> {
  readonly request: T;
  readonly differences: string[];
}

const said = (...sentences: unknown[]) =>
  sentences.filter((each) => typeof each === 'string' && each) as string[];

/** A Subscription's operator as it runs. */
export interface SubscriptionSetting {
  readonly name: string;
  readonly version: string;
  /** '' is all. */
  readonly watchNamespace: string;
  readonly group: OperatorGroup | undefined;
  /** The name of the ClusterCatalog to use. */
  readonly catalog: string;
  /** The package's, if it is known. */
  readonly defaultChannel: string | undefined;
  /** What keeps the Subscription from upgrading, and would not keep an extension. */
  readonly heldBy: string | undefined;
}

/** Why an extension must stay at the running version, lest it upgrade where its Subscription would not. */
function causeToPin({ spec }: Subscription, setting: SubscriptionSetting): string | undefined {
  const version = parseTolerantVersion(setting.version);
  // v1's grammar has no hyphen ranges.
  const range = spec.version && !/\s-\s/.test(spec.version) && parseVersionConstraint(spec.version);
  if (spec.installPlanApproval === 'Manual') return 'an extension has no Manual approval';
  if (!spec.channel && !setting.defaultChannel) return 'the default channel is not known';
  if (spec.version && !(range && version && range.includes(version)))
    return `an extension reads the range "${spec.version}" otherwise`;
  return setting.heldBy;
}

export function extensionFor(
  subscription: Subscription,
  setting: SubscriptionSetting,
): Translation<ClusterExtension> {
  const { metadata, spec } = subscription;
  const { name, watchNamespace, group } = setting;
  const { selector: _, ...deploymentConfig } = spec.config ?? {};
  const inline = {
    ...(watchNamespace && { watchNamespace }),
    ...(Object.keys(deploymentConfig).length > 0 && { deploymentConfig }),
  };
  const pinned = causeToPin(subscription, setting);
  const channel = spec.channel || setting.defaultChannel;
  const version = pinned ? setting.version : spec.version;
  const account = group?.spec?.serviceAccountName;
  const catalog = {
    packageName: spec.name,
    ...(channel && { channels: [channel] }),
    ...(version && { version }),
    selector: { matchLabels: { [V1_LABELS.catalogName]: setting.catalog } },
  };
  const request: ClusterExtension = {
    ...typeMeta(v1Kinds.ClusterExtension),
    metadata: { name, annotations: { [CONVERT]: 'to-v1' } },
    spec: {
      namespace: metadata.namespace,
      ...(account && { serviceAccount: { name: account } }),
      source: { sourceType: 'Catalog', catalog },
      ...(Object.keys(inline).length > 0 && { config: { configType: 'Inline', inline } }),
      ...(spec.upgradePolicy && { upgradePolicy: spec.upgradePolicy }),
    },
  };
  const differences = said(
    'The Subscription, its InstallPlans and the CSV with its copies are deleted. The OperatorGroup and the CatalogSource stay.',
    pinned
      ? `The version is pinned to ${version}, because ${pinned}. Change spec.source.catalog.version to upgrade.`
      : 'Upgrades go to the highest version that the channel leads to, and the operator cannot hold one back.',
    !spec.channel && channel && `It stays on channel ${channel} if the default channel changes.`,
    group &&
      selectorOf(group) &&
      watchNamespace &&
      `It serves ${watchNamespace}, whichever namespaces the OperatorGroup's selector matches later.`,
    'Dependencies stay as they are. One that a later version needs is not installed for it.',
    spec.deletionPolicy !== 'Uninstall' &&
      'Deleting the extension uninstalls the operator, where deleting the Subscription left it running. Custom resources stay.',
  );
  return { request, differences };
}

/** An extension's operator as it runs. */
export interface ExtensionSetting {
  readonly bundle: { readonly name: string; readonly version: string };
  readonly source: Required<ObjectName>;
  /** The channels that list the bundle, the default one first, if the catalog could be read. */
  readonly listedIn: readonly string[] | undefined;
}

export function subscriptionFor(
  extension: ClusterExtension,
  { bundle, source, listedIn = [] }: ExtensionSetting,
): Translation<Subscription> {
  const { metadata, spec } = extension;
  const {
    packageName = '',
    channels = [],
    version: range,
    upgradeConstraintPolicy,
  } = spec.source.catalog ?? {};
  const channel =
    listedIn.find((each) => channels.length === 0 || channels.includes(each)) ?? channels[0];
  const inNpmWords = range
    ?.replace(/\s*,\s*/g, ' ')
    .replaceAll('=>', '>=')
    .replaceAll('=<', '<=')
    .trim();
  const isKept =
    !inNpmWords || (!inNpmWords.includes('!=') && isInVersionRange(bundle.version, inNpmWords));
  const version = isKept ? inNpmWords : bundle.version;
  const config = inlineOf(extension).deploymentConfig as SubscriptionConfig | undefined;
  const request: Subscription = {
    ...typeMeta(kinds.Subscription),
    metadata: { name: metadata.name, namespace: spec.namespace },
    spec: {
      ...{ name: packageName, source: source.name, sourceNamespace: source.namespace },
      ...(channel && { channel }),
      ...(version && { version }),
      startingCSV: bundle.name,
      deletionPolicy: 'Uninstall',
      ...(config && { config }),
      ...(spec.upgradePolicy && { upgradePolicy: spec.upgradePolicy }),
    },
  };
  const lost = said(
    upgradeConstraintPolicy === 'SelfCertified' && 'upgradeConstraintPolicy',
    spec.install?.preflight?.crdUpgradeSafety.enforcement === 'None' && 'crdUpgradeSafety',
    spec.progressDeadlineMinutes && 'progressDeadlineMinutes',
  );
  const differences = said(
    'The extension is deleted, and a CSV takes its place. The ClusterCatalog stays.',
    `Whoever may edit Subscriptions in ${spec.namespace} can then change or remove the operator.`,
    !isKept && `The version is pinned to ${version}, because a Subscription cannot say "${range}".`,
    channels.length !== 1 &&
      `Upgrades follow ${channel ? `channel ${channel}` : 'one channel'} only, not ${channels.join(' and ') || 'all of them'}.`,
    `Dependencies that no extension or Subscription in ${spec.namespace} provides are installed there.`,
    lost.length > 0 && `A Subscription has no ${lost.join(' or ')}.`,
  );
  return { request, differences };
}

/** The OperatorGroup under which an extension's operator serves what it serves now. */
export function groupFor(extension: ClusterExtension, name: string): OperatorGroup {
  const { namespace, serviceAccount } = extension.spec;
  const { watchNamespace } = inlineOf(extension);
  return {
    ...typeMeta(kinds.OperatorGroup),
    metadata: { name, namespace },
    spec: {
      ...(typeof watchNamespace === 'string' && { targetNamespaces: [watchNamespace] }),
      ...(serviceAccount?.name && { serviceAccountName: serviceAccount.name }),
    },
  };
}

/** The Deployments whose pods lack what a CSV under that OperatorGroup gives them. */
export function restartedUnder(group: OperatorGroup, deployments: readonly Deployment[]): string[] {
  const fits = ({ spec }: Deployment) =>
    spec?.template.metadata?.annotations?.[ANNOTATIONS.operatorGroup] === group.metadata.name;
  return deployments.filter((each) => !fits(each)).map(({ metadata }) => metadata.name);
}

/** It ranks below the `others`, so that no extension which uses those chooses otherwise. */
export function clusterCatalogFor(
  { spec }: CatalogSource,
  name: string,
  others: readonly ClusterCatalog[],
): ClusterCatalog {
  const ref = spec.image ?? '';
  const intervalMs = parseDuration(spec.updateStrategy?.registryPoll?.interval ?? '');
  const polls = intervalMs !== undefined && intervalMs > 0 && !ref.includes('@');
  const image = { ref, ...(polls && { pollIntervalMinutes: Math.ceil(intervalMs / 60_000) }) };
  const priority = Math.min(spec.priority ?? 0, ...others.map((it) => (it.spec.priority ?? 0) - 1));
  return {
    ...typeMeta(v1Kinds.ClusterCatalog),
    metadata: { name },
    spec: { source: { type: 'Image', image }, ...(priority !== 0 && { priority }) },
  };
}

export function catalogSourceFor({ spec }: ClusterCatalog, metadata: Required<ObjectName>) {
  const { ref: image, pollIntervalMinutes: minutes } = spec.source.image ?? {};
  const updateStrategy = minutes ? { registryPoll: { interval: `${minutes}m` } } : undefined;
  const source: CatalogSource = {
    ...typeMeta(kinds.CatalogSource),
    metadata,
    spec: { sourceType: 'grpc', image, ...(updateStrategy && { updateStrategy }) },
  };
  return source;
}
