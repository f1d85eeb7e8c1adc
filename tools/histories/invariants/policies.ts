// Invariant 6: no version starts that a policy holds back. A plan may be just past its gate when a
// policy changes, so an operation notes one in `site.rules` only once the controller has answered.

const isLater = (a, b) => a.version.localeCompare(b.version, 'en', { numeric: true }) > 0;

function breach(world, site, { metadata, spec }) {
  const subscription = world.subscription(site);
  const [release, previous] = [metadata.name, spec.replaces].map((it) => world.releaseNamed(it));
  const replaces = world
    .list('ClusterServiceVersion', site)
    .some((csv) => csv.metadata.name === spec.replaces);
  if (!subscription || !replaces || !isLater(release, previous)) return undefined;
  const holds = (rule) => site.rules?.[rule] === subscription.metadata.uid;
  if (holds('freeze')) return 'during a freeze';
  if (holds('window')) return 'outside its window';
  const isApproved = world.approvedCsvs.has(`${site.namespace}/${metadata.name}`);
  if (holds('approval') && release.major !== previous.major && !isApproved)
    return 'as a new major version, without approval';
  const hasFailed = subscription.status?.failedVersions?.includes(release.version);
  if (holds('rollback') && hasFailed) return 'again, after it was rolled back';
}

export function guardPolicies(world) {
  world.on('change', (current, previous) => {
    if (previous || current.kind !== 'ClusterServiceVersion') return;
    const site = world.sites.find(({ namespace }) => namespace === current.metadata.namespace);
    const how = site && breach(world, site, current);
    if (how) world.fail(6, `${current.metadata.name} was started in ${site.namespace} ${how}.`);
  });
}
