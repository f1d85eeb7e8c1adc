import {
  compareVersions,
  deploymentsOf,
  parseTolerantVersion,
  parseVersion,
  type ClusterServiceVersion,
  type SubscriptionConfig,
} from '@olm-ts/api';
import { checkCsv as checkForAnyCluster, type CsvProblem } from '@olm-ts/bundle/installable';
import { configProblems } from '../render/config.ts';

/** What `checkCsv` knows besides the CSV. */
export interface CheckCsvOptions {
  /** The server's `gitVersion`. Without it, `minKubeVersion` is not checked. */
  readonly serverVersion?: string | undefined;
  /** The `spec.config` of its Subscription. */
  readonly config?: SubscriptionConfig | undefined;
}

/** Finds what would stop a CSV from installing and can be known before anything is written. */
export function checkCsv(
  csv: ClusterServiceVersion,
  { serverVersion, config }: CheckCsvOptions = {},
): CsvProblem[] {
  const problems = checkForAnyCluster(csv);
  if (problems[0]?.reason === 'InvalidInstallStrategy') return problems;

  const version = serverVersion ? checkKubeVersion(csv, serverVersion) : undefined;
  if (version?.met === false)
    problems.unshift({ reason: 'RequirementsNotMet', message: version.message });
  for (const cause of configProblems(deploymentsOf(csv), config)) {
    const message = `install strategy failed: ${cause}`;
    problems.push({ reason: 'InstallComponentFailed', message });
  }
  return problems;
}

/** Whether a server meets a CSV's `minKubeVersion`, in OLM v0's words. Undefined if it has none. */
export function checkKubeVersion(
  { spec: { minKubeVersion } }: ClusterServiceVersion,
  serverVersion = '',
) {
  if (!minKubeVersion) return undefined;
  const unmet = (message: string) => ({ met: false, message });
  // Vendors' suffixes, such as -gke.100, would count as pre-releases.
  const release = serverVersion.replace(/^v|[-+].*/g, '');
  const server = parseTolerantVersion(release);
  const minimum = parseVersion(minKubeVersion.replace(/^v/, ''));
  if (!server) return unmet('Server version parsing error');
  if (!minimum) {
    const cause = `minKubeVersion (${minKubeVersion}) is not a full version, such as 1.25.0`;
    return unmet(`CSV version parsing error: ${cause}`);
  }
  if (compareVersions(minimum, server) > 0) {
    const cause = `minKubeVersion (${minKubeVersion}) > server version (${release})`;
    return unmet(`CSV version requirement not met: ${cause}`);
  }
  const message = `CSV minKubeVersion (${minKubeVersion}) less than server version (${serverVersion})`;
  return { met: true, message };
}
