import {
  compareVersions,
  parseVersion,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { diagnose } from '@olm-ts/diagnosis';
import { asInstalled, csvsOfPackage } from '../cluster/packages.ts';
import { named, observe, planOf, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import {
  catalogName,
  CONTENT_ANNOTATION,
  contentsOf,
  isRunCatalog,
  usesRunCatalog,
  type Install,
} from '../marks.ts';

export interface Wish extends Install {
  /** `replace` installs over whatever an earlier run left, healthy or not. */
  readonly command: 'install' | 'upgrade' | 'replace';
  /** Allows a reinstall where the command would be refused, or would have to wait. */
  readonly force?: boolean | undefined;
  readonly csvName: string;
  readonly version: string | undefined;
  /** The hash of the bundle. */
  readonly content: string;
}

export interface Circumstances {
  /** The cluster's OLM can go back to an older version, and get past one that is not healthy. */
  readonly recovers: boolean;
  /** The running operator says Upgradeable=False. */
  readonly held: boolean;
  /** The cluster's OLM cannot read the catalog of an earlier run, as after a migration. */
  readonly isCatalogUnread?: boolean;
}

export interface Decision {
  /** `resume` carries on with an earlier run of the same bundle. */
  readonly action: 'install' | 'upgrade' | 'reinstall' | 'resume' | 'none';
  readonly subscription?: Subscription | undefined;
  /** The package's CSVs. A reinstall removes them first. */
  readonly csvs: readonly ClusterServiceVersion[];
  /** The CSV that the bundle upgrades. */
  readonly replaces?: string | undefined;
  /** The bundle is older than what is installed, so it is reached by a pin and not by an edge. */
  readonly rollsBack?: boolean;
  /** An unfinished plan that would keep OLM from making the right one. */
  readonly stalePlan?: InstallPlan | undefined;
}

/** The package's CSVs whose removal would be an outage. */
export function servingCsvs(snapshot: Snapshot, packageName: string): ClusterServiceVersion[] {
  return csvsOfPackage(snapshot, packageName).filter(
    ({ metadata, spec, status }) =>
      status?.phase === 'Succeeded' ||
      status?.phase === 'Replacing' ||
      spec.install.spec?.deployments?.some(
        ({ name }) =>
          named(snapshot.deployments, metadata.namespace, name)?.status?.availableReplicas,
      ),
  );
}

function isOlder({ version }: Wish, { spec }: ClusterServiceVersion): boolean {
  const [wanted, installed] = [parseVersion(version ?? ''), parseVersion(spec.version ?? '')];
  return wanted !== undefined && installed !== undefined && compareVersions(wanted, installed) < 0;
}

function taken({ namespace }: Wish, what: string, remedy: string): RunError {
  return new RunError('ALREADY_INSTALLED', `Namespace ${namespace} already has ${what}. ${remedy}`);
}

/** What earlier runs and other people left of the package in the namespace. */
function survey(wish: Wish, snapshot: Snapshot) {
  const subscription = snapshot.subscriptions.find(({ spec }) => spec.name === wish.package);
  const csvs = csvsOfPackage(snapshot, wish.package);
  const source = named(snapshot.catalogSources, wish.namespace, catalogName(wish));
  const ours = subscription !== undefined && usesRunCatalog(subscription, wish);
  const plan = subscription && planOf(snapshot, subscription);
  const isRepeat = ours && subscription.metadata.annotations?.[CONTENT_ANNOTATION] === wish.content;
  const isStale = isRepeat ? plan?.status?.phase === 'Failed' : plan?.status?.phase !== 'Complete';
  const recorded = contentsOf(source, subscription).get(wish.csvName);
  return {
    base: { subscription, csvs, stalePlan: isStale ? plan : undefined },
    source,
    ours,
    /** The last run was of this very bundle. */
    isRepeat,
    /** Whether the CSV of that name came from this very bundle. Undefined if no run made it. */
    isSame: recorded === undefined ? undefined : recorded === wish.content,
    wanted: named(csvs, wish.namespace, wish.csvName),
    /** The last CSV of a chain of replacements. */
    head: named(csvs, wish.namespace, asInstalled(csvs)[0]?.name),
    serving: servingCsvs(snapshot, wish.package)[0],
  };
}

type Survey = ReturnType<typeof survey>;

/** Refuses to touch what no run made. An upgrade may take over another catalog's Subscription. */
function refuseStrangers(wish: Wish, snapshot: Snapshot, { base, source, ours }: Survey): void {
  const { subscription, csvs } = base;
  if (source && !isRunCatalog(source)) {
    const what = `a CatalogSource ${source.metadata.name} that olm-run did not make`;
    throw taken(wish, what, 'Rename it, or use another namespace.');
  }
  const stray = csvs[0] ?? named(snapshot.csvs, wish.namespace, wish.csvName);
  if (!subscription && !source && stray) {
    const what = `ClusterServiceVersion ${stray.metadata.name}, with no Subscription`;
    throw taken(wish, what, 'Delete it, or use another namespace.');
  }
  if (subscription && !ours && wish.command !== 'upgrade') {
    const what = `Subscription ${subscription.metadata.name} to ${wish.package}, from catalog ${subscription.spec.source}`;
    const remedy = 'Use "olm-run bundle-upgrade" to upgrade it, or use another namespace.';
    throw taken(wish, what, remedy);
  }
}

function decideWithoutCsv(wish: Wish, { base, isRepeat }: Survey): Decision {
  if (wish.command === 'upgrade' && !wish.force) {
    const lack = base.subscription ? 'installed version of' : 'Subscription to';
    throw new RunError(
      'NOT_INSTALLED',
      `Namespace ${wish.namespace} has no ${lack} package ${wish.package}. ` +
        'Install it with "olm-run bundle", or name its namespace with -n.',
    );
  }
  if (!base.subscription) return { ...base, action: 'install' };
  return { ...base, action: isRepeat ? 'resume' : 'reinstall' };
}

/** The newest CSV came from this very bundle. */
function decideRepeat(
  wish: Wish,
  snapshot: Snapshot,
  found: Survey,
  { isCatalogUnread }: Circumstances,
): Decision {
  const { base, source, isRepeat, wanted, serving } = found;
  const { subscription, csvs } = base;
  const resume = { ...base, action: 'resume', replaces: wanted?.spec.replaces } as const;
  if (isCatalogUnread && serving) return resume;
  const diagnosis =
    subscription && diagnose({ ...observe(snapshot, subscription), wantedCsv: wish.csvName });
  const isAlone = csvs.length === 1;
  if (isRepeat && !diagnosis && isAlone && source) return { ...base, action: 'none' };
  // Starting over ends the back-offs and frozen statuses that outlast a mended cause.
  const startsOver = wish.force
    ? diagnosis
    : diagnosis?.certain && isAlone && !serving && wish.command !== 'upgrade';
  if (startsOver) return { ...base, action: 'reinstall' };
  return resume;
}

function upgradeObstacle(
  wish: Wish,
  { base, wanted, isSame }: Survey,
  head: ClusterServiceVersion,
  { recovers }: Circumstances,
): string | undefined {
  const { name } = head.metadata;
  if (wanted && (wanted === head || isSame === false))
    return `${wish.csvName} is installed from another bundle, and an upgrade needs a new version and CSV name`;
  if (recovers) return undefined;
  if (isOlder(wish, head)) return `it is older than ${name}, and upstream OLM cannot go back`;
  if (base.csvs.length > 1 || head.status?.phase !== 'Succeeded')
    return `${name} has not succeeded, and upstream OLM cannot get past it`;
  return undefined;
}

function decideUpgrade(
  wish: Wish,
  found: Survey,
  head: ClusterServiceVersion,
  circumstances: Circumstances,
): Decision {
  const { base, isRepeat } = found;
  const obstacle = upgradeObstacle(wish, found, head, circumstances);
  const isUnwell = circumstances.held || head.status?.phase !== 'Succeeded';
  if (wish.force && (obstacle !== undefined || isUnwell)) return { ...base, action: 'reinstall' };
  if (obstacle !== undefined) {
    throw new RunError(
      'NOT_UPGRADABLE',
      `Cannot upgrade to ${wish.csvName}: ${obstacle}. Nothing was changed. ` +
        'To remove the installed version and install this one afresh, add --force.',
    );
  }
  const action = isRepeat ? 'resume' : 'upgrade';
  return isOlder(wish, head)
    ? { ...base, action, rollsBack: true }
    : { ...base, action, replaces: head.metadata.name };
}

/** What a run must do, given what earlier runs and other people left in the namespace. */
export function decide(wish: Wish, snapshot: Snapshot, circumstances: Circumstances): Decision {
  const found = survey(wish, snapshot);
  refuseStrangers(wish, snapshot, found);
  const { base, head, wanted, serving, isRepeat, isSame } = found;
  if (!head) return decideWithoutCsv(wish, found);
  if (wanted === head && isSame) return decideRepeat(wish, snapshot, found, circumstances);
  if (wish.command === 'upgrade' || (isRepeat && !wanted))
    return decideUpgrade(wish, found, head, circumstances);

  const isEdited = wanted !== undefined && base.csvs.length === 1;
  if (serving && !isEdited && wish.command === 'install' && !wish.force) {
    const remedy = `Use "olm-run bundle-upgrade", or remove it first with "olm-run cleanup ${wish.package}".`;
    throw taken(wish, serving.metadata.name, remedy);
  }
  return { ...base, action: 'reinstall' };
}
