/** The first release that enforces a CRD's CEL rules. Older ones drop them without a word. */
const OLDEST_MINOR = 25;

/** Whether every cluster that OLM runs on is at a release, such as `1.22`, or past it. */
export const isReachedByAll = (release: string) => Number(release.split('.')[1]) <= OLDEST_MINOR;

/** Why OLM cannot run on the API server with this `gitVersion`, if it cannot. */
export function whyUnsupported(gitVersion: string): string | undefined {
  const minor = /^v?1\.(\d+)/.exec(gitVersion)?.[1];
  if (minor === undefined || Number(minor) >= OLDEST_MINOR) return undefined;
  return (
    `The cluster runs Kubernetes ${gitVersion}, and this OLM needs 1.${OLDEST_MINOR} or newer: older ` +
    'releases ignore the rules that keep a CRD upgrade from losing data. Upgrade the cluster first.'
  );
}
