// What the upgrade policy makes of an extension's next step.
import {
  findCondition,
  newestVersionFirst,
  type CatalogEntry,
  type ClusterExtension,
} from '@olm-ts/api';
import type { BundleContent, Health } from '@olm-ts/installer';
import { rolledBackNotice, type Hold } from '@olm-ts/policy';
import { entriesOf } from '@olm-ts/resolver/v1';
import type { Undated } from './deprecations.ts';
import type { ExtensionRecord, Release } from './record.ts';
import { chooseTarget, selectedCatalogs, type ObservedCatalog, type Target } from './target.ts';

/** On an extension: the one version that may go ahead in spite of `requireApprovalFor`. */
export const APPROVED_VERSION = 'olm.approved-version';

/** Why the version that the catalogs offer is not started. */
export interface HeldUpgrade {
  readonly reason: string;
  readonly message: string;
}

/** What a pass found out about an extension's upgrade policy. */
export interface PolicyFacts {
  readonly held?: HeldUpgrade | undefined;
  /** What is wrong with a window. */
  readonly problem?: string | undefined;
  readonly failedVersions: readonly string[];
}

const isLater = (a: { version: string }, b: { version: string }) =>
  newestVersionFirst(a.version, b.version) < 0;

/** As `chooseTarget`, but past the versions that have failed: what they lead to may be taken. */
export function chooseTargetPast(
  failed: readonly string[],
  extension: ClusterExtension,
  record: ExtensionRecord | undefined,
  catalogs: readonly ObservedCatalog[],
): Target {
  if (!record || failed.length === 0) return chooseTarget(extension, record, catalogs);
  const admits = ({ version }: CatalogEntry) =>
    version === record.current.version || !failed.includes(version);
  const entries = selectedCatalogs(extension, catalogs).flatMap((each) =>
    entriesOf(each, record.package),
  );
  let best = chooseTarget(extension, record, catalogs, admits);
  for (const version of failed) {
    const bundle = { name: entries.find((each) => each.version === version)?.name ?? '', version };
    const detour = chooseTarget(
      { ...extension, status: { install: { bundle } } },
      record,
      catalogs,
      admits,
    );
    if (
      detour.kind === 'offer' &&
      isLater(detour.entry, best.kind === 'offer' ? best.entry : record.current)
    )
      best = detour;
  }
  return best;
}

/** The last healthy release, if the upgrade from it has failed. `isLate` is past `progressDeadline`. */
export function releaseToRestore(
  { current, previous }: ExtensionRecord,
  health: Health | undefined,
  isLate: boolean,
): Release | undefined {
  const hasFailed = health?.state === 'stalled' || (isLate && health?.state !== 'healthy');
  const healthy = previous.find(({ hasRun }) => hasRun);
  return hasFailed && !current.hasRun && healthy && isLater(current, healthy) ? healthy : undefined;
}

/** Whether windows, the freeze and approval apply to this step. Going back is never held. */
export function isUpgrade(
  { status }: ClusterExtension,
  record: ExtensionRecord | undefined,
  entry: CatalogEntry,
): boolean {
  if (record) return !isLater(record.current, entry);
  const { bundle } = status?.install ?? {};
  return !!bundle && bundle.name !== entry.name && !isLater(bundle, entry);
}

export const isApproved = ({ metadata }: ClusterExtension, { version }: CatalogEntry): boolean =>
  metadata.annotations?.[APPROVED_VERSION] === version;

/** `reasons` is why it needs approval, or empty. */
export function heldUpgrade(
  { metadata }: ClusterExtension,
  { name, version }: CatalogEntry,
  reasons: string,
  hold: Hold | undefined,
): HeldUpgrade | undefined {
  if (!reasons) return hold && { reason: hold.reason, message: `${name} waits ${hold.message}` };
  const message =
    `${name} waits for approval, as the upgrade policy asks for ${reasons}. ` +
    (hold ? `Once approved, it waits ${hold.message} ` : '') +
    `Run "kubectl annotate --overwrite clusterextension ${metadata.name} ${APPROVED_VERSION}=${version}".`;
  return { reason: 'RequiresApproval', message };
}

/** Each is `True` or absent. While a catalog loads, what waited before still does. */
export function policyConditions(
  { status }: ClusterExtension,
  { held, problem, failedVersions }: PolicyFacts,
  record: ExtensionRecord | undefined,
  target: Target,
): Undated[] {
  const ahead = failedVersions.filter((version) => record && isLater({ version }, record.current));
  const rolledBack =
    ahead.length > 0 ? { reason: 'RolledBack', message: rolledBackNotice(ahead) } : undefined;
  const before =
    target.kind === 'loading' ? findCondition(status?.conditions, 'UpgradeHeld') : undefined;
  const raised = (type: string, cause: HeldUpgrade | undefined): Undated[] =>
    cause ? [{ type, status: 'True', reason: cause.reason, message: cause.message }] : [];
  return [
    ...raised('UpgradeHeld', held ?? before ?? rolledBack),
    ...raised(
      'UpgradePolicyInvalid',
      problem ? { reason: 'InvalidWindow', message: problem } : undefined,
    ),
  ];
}

type Content = Pick<BundleContent, 'csv' | 'manifests'>;

/** What `compareUpgrade` takes, for an extension's step from one bundle to another. */
export function comparisonOf(
  { namespace, current }: ExtensionRecord,
  before: Content,
  after: Content,
) {
  const installed = { ...before.csv, metadata: { ...before.csv.metadata, namespace } };
  const { csv, manifests } = after;
  const groups = [{ status: { namespaces: [current.config.watchNamespace ?? ''] } }];
  return [
    { namespace, installed, formerly: before.manifests, csv, manifests },
    { groups },
  ] as const;
}
