// Invariant 6: no version starts that a policy holds back. A plan may be just past its gate when a
// policy changes, so an operation notes one in `site.rules` only once the controller has answered.

const isLater = (a, b) => a.version.localeCompare(b.version, 'en', { numeric: true }) > 0;

/** How the start of bundle `name`, in place of the one that it `replaces`, breaks a policy. */
function breach(world, site, name, replaces) {
  const subscription = world.subscription(site);
  const [release, previous] = [name, replaces].map((it) => world.releaseNamed(it));
  // A rollback brings nothing new.
  if (site.rules?.packages && (!previous || isLater(release, previous)))
    return 'although its package is not allowed there';
  if (!subscription || !replaces || !isLater(release, previous)) return undefined;
  const holds = (rule) => site.rules?.[rule] === subscription.metadata.uid;
  if (holds('freeze')) return 'during a freeze';
  if (holds('window')) return 'outside its window';
  const isApproved = world.approvedCsvs.has(`${site.namespace}/${name}`);
  if (holds('approval') && release.major !== previous.major && !isApproved)
    return 'as a new major version, without approval';
  const hasFailed = subscription.status?.failedVersions?.includes(release.version);
  if (holds('rollback') && hasFailed) return 'again, after it was rolled back';
}

/** The bundle that a change starts, if it starts one. */
function started(world, current, previous) {
  if (current?.kind === 'ClusterServiceVersion' && !previous) {
    const { metadata, spec } = current;
    const isThere = world
      .list(current.kind, metadata)
      .some((it) => it.metadata.name === spec.replaces);
    return { ...metadata, replaces: isThere ? spec.replaces : undefined };
  }
  if (current?.kind !== 'ClusterExtension') return undefined;
  const [name, replaces] = [current, previous].map((it) => it?.status?.install?.bundle.name);
  return name && name !== replaces
    ? { name, namespace: current.spec.namespace, replaces }
    : undefined;
}

export function guardPolicies(world) {
  world.on('change', (current, previous) => {
    const { name, namespace, replaces } = started(world, current, previous) ?? {};
    const site = world.sites.find((each) => each.namespace === namespace);
    const how = site && breach(world, site, name, replaces);
    if (how) world.fail(6, `${name} was started in ${namespace} ${how}.`);
  });
}
