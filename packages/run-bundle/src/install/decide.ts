import {
  compareVersions,
  parseVersion,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { diagnose } from '@olm-ts/diagnosis';
import {
  asInstalled,
  csvsOfPackage,
  named,
  observe,
  planOf,
  type Snapshot,
} from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import {
  catalogName,
  CONTENT_ANNOTATION,
  contentsOf,
  isRunCatalog,
  usesRunCatalog,
  type Install,
} from '../marks.ts';

export interface InstallRequest extends Install {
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

function isOlder({ version }: InstallRequest, { spec }: ClusterServiceVersion): boolean {
  const [wanted, installed] = [parseVersion(version ?? ''), parseVersion(spec.version ?? '')];
  return wanted !== undefined && installed !== undefined && compareVersions(wanted, installed) < 0;
}

function taken({ namespace }: InstallRequest, what: string, remedy: string): RunError {
  return new RunError('ALREADY_INSTALLED', `Namespace ${namespace} already has ${what}. ${remedy}`);
}

/** What earlier runs and other people left of the package in the namespace. */
function survey(request: InstallRequest, snapshot: Snapshot) {
  const subscription = snapshot.subscriptions.find(({ spec }) => spec.name === request.package);
  const csvs = csvsOfPackage(snapshot, request.package);
  const source = named(snapshot.catalogSources, request.namespace, catalogName(request));
  const ours = subscription !== undefined && usesRunCatalog(subscription, request);
  const plan = subscription && planOf(snapshot, subscription);
  const isRepeat =
    ours && subscription.metadata.annotations?.[CONTENT_ANNOTATION] === request.content;
  const isStale = isRepeat ? plan?.status?.phase === 'Failed' : plan?.status?.phase !== 'Complete';
  const recorded = contentsOf(source, subscription).get(request.csvName);
  return {
    base: { subscription, csvs, stalePlan: isStale ? plan : undefined },
    source,
    ours,
    /** The last run was of this very bundle. */
    isRepeat,
    /** Whether the CSV of that name came from this very bundle. Undefined if no run made it. */
    isSame: recorded === undefined ? undefined : recorded === request.content,
    wanted: named(csvs, request.namespace, request.csvName),
    /** The last CSV of a chain of replacements. */
    head: named(csvs, request.namespace, asInstalled(csvs)[0]?.name),
    serving: servingCsvs(snapshot, request.package)[0],
  };
}

type Survey = ReturnType<typeof survey>;

/** Refuses to touch what no run made. An upgrade may take over another catalog's Subscription. */
function refuseStrangers(
  request: InstallRequest,
  snapshot: Snapshot,
  { base, source, ours }: Survey,
): void {
  const { subscription, csvs } = base;
  if (source && !isRunCatalog(source)) {
    const what = `a CatalogSource ${source.metadata.name} that olm-run did not make`;
    throw taken(request, what, 'Rename it, or use another namespace.');
  }
  const stray = csvs[0] ?? named(snapshot.csvs, request.namespace, request.csvName);
  if (!subscription && !source && stray) {
    const what = `ClusterServiceVersion ${stray.metadata.name}, with no Subscription`;
    throw taken(request, what, 'Delete it, or use another namespace.');
  }
  if (subscription && !ours && request.command !== 'upgrade') {
    const what = `Subscription ${subscription.metadata.name} to ${request.package}, from catalog ${subscription.spec.source}`;
    const remedy = 'Use "olm-run bundle-upgrade" to upgrade it, or use another namespace.';
    throw taken(request, what, remedy);
  }
}

function decideWithoutCsv(request: InstallRequest, { base, isRepeat }: Survey): Decision {
  if (request.command === 'upgrade' && !request.force) {
    const lack = base.subscription ? 'installed version of' : 'Subscription to';
    throw new RunError(
      'NOT_INSTALLED',
      `Namespace ${request.namespace} has no ${lack} package ${request.package}. ` +
        'Install it with "olm-run bundle", or name its namespace with -n.',
    );
  }
  if (!base.subscription) return { ...base, action: 'install' };
  return { ...base, action: isRepeat ? 'resume' : 'reinstall' };
}

/** The newest CSV came from this very bundle. */
function decideRepeat(
  request: InstallRequest,
  snapshot: Snapshot,
  found: Survey,
  { isCatalogUnread }: Circumstances,
): Decision {
  const { base, source, isRepeat, wanted, serving } = found;
  const { subscription, csvs } = base;
  const resume = { ...base, action: 'resume', replaces: wanted?.spec.replaces } as const;
  if (isCatalogUnread && serving) return resume;
  const diagnosis =
    subscription && diagnose({ ...observe(snapshot, subscription), wantedCsv: request.csvName });
  const isAlone = csvs.length === 1;
  if (isRepeat && !diagnosis && isAlone && source) return { ...base, action: 'none' };
  // Starting over ends the back-offs and frozen statuses that outlast a mended cause.
  const startsOver = request.force
    ? diagnosis
    : diagnosis?.certain && isAlone && !serving && request.command !== 'upgrade';
  if (startsOver) return { ...base, action: 'reinstall' };
  return resume;
}

function upgradeObstacle(
  request: InstallRequest,
  { base, wanted, isSame }: Survey,
  head: ClusterServiceVersion,
  { recovers }: Circumstances,
): string | undefined {
  const { name } = head.metadata;
  if (wanted && (wanted === head || isSame === false))
    return `${request.csvName} is installed from another bundle, and an upgrade needs a new version and CSV name`;
  if (recovers) return undefined;
  if (isOlder(request, head)) return `it is older than ${name}, and upstream OLM cannot go back`;
  if (base.csvs.length > 1 || head.status?.phase !== 'Succeeded')
    return `${name} has not succeeded, and upstream OLM cannot get past it`;
  return undefined;
}

function decideUpgrade(
  request: InstallRequest,
  found: Survey,
  head: ClusterServiceVersion,
  circumstances: Circumstances,
): Decision {
  const { base, isRepeat } = found;
  const obstacle = upgradeObstacle(request, found, head, circumstances);
  const isUnwell = circumstances.held || head.status?.phase !== 'Succeeded';
  if (request.force && (obstacle !== undefined || isUnwell))
    return { ...base, action: 'reinstall' };
  if (obstacle !== undefined) {
    throw new RunError(
      'NOT_UPGRADABLE',
      `Cannot upgrade to ${request.csvName}: ${obstacle}. Nothing was changed. ` +
        'To remove the installed version and install this one afresh, add --force.',
    );
  }
  const action = isRepeat ? 'resume' : 'upgrade';
  return isOlder(request, head)
    ? { ...base, action, rollsBack: true }
    : { ...base, action, replaces: head.metadata.name };
}

/** What a run must do, given what earlier runs and other people left in the namespace. */
export function decide(
  request: InstallRequest,
  snapshot: Snapshot,
  circumstances: Circumstances,
): Decision {
  const found = survey(request, snapshot);
  refuseStrangers(request, snapshot, found);
  const { base, head, wanted, serving, isRepeat, isSame } = found;
  if (!head) return decideWithoutCsv(request, found);
  if (wanted === head && isSame) return decideRepeat(request, snapshot, found, circumstances);
  if (request.command === 'upgrade' || (isRepeat && !wanted))
    return decideUpgrade(request, found, head, circumstances);

  const isEdited = wanted !== undefined && base.csvs.length === 1;
  if (serving && !isEdited && request.command === 'install' && !request.force) {
    const remedy = `Use "olm-run bundle-upgrade", or remove it first with "olm-run cleanup ${request.package}".`;
    throw taken(request, serving.metadata.name, remedy);
  }
  return { ...base, action: 'reinstall' };
}
