import { kinds } from '@olm-ts/api';
import { releaseOf, sizeField } from '../bundles.ts';
import { isServing, REFUSAL } from '../operator-pods.ts';
import { readyOf } from '../world.ts';
import { requestWidgets, widget } from '../writer.ts';

// Invariant 4: no refused or failed step removes a serving pod or webhook. A step that succeeds takes
// over before it lets go, so only a person who deletes something may interrupt the service. That
// sets `site.mayBeDown`.

const WEBHOOKS = kinds.ValidatingWebhookConfiguration;
const servedFrom = ({ webhooks }) => webhooks?.[0].clientConfig.service.namespace;

async function checkRemovedWebhook(world, { namespace }) {
  // Caches of two kinds may be at different points in time.
  const pods = (await world.client.list(kinds.Pod, { namespace })).filter(isServing);
  const others = (await world.client.list(WEBHOOKS)).filter((it) => servedFrom(it) === namespace);
  if (others.length === 0 && pods.length > 0 && pods.every((pod) => releaseOf(pod).admits)) {
    world.fail(4, `The webhook of ${releaseOf(pods[0]).version} in ${namespace} was removed.`);
  }
}

/** Fails the history at the moment when a last ready pod, or its webhook, goes. */
export function guardServing(world) {
  world.on('change', (current, previous) => {
    if (!previous) return;
    const isWebhook = previous.kind === WEBHOOKS.kind;
    const namespace = isWebhook ? servedFrom(previous) : previous.metadata.namespace;
    const site = world.sites.find((each) => each.namespace === namespace);
    if (!site || site.mayBeDown) return;
    if (isWebhook && !current) void checkRemovedWebhook(world, site).catch(() => undefined);
    if (
      previous.kind === 'Pod' &&
      isServing(previous) &&
      world.servingReleases(site).length === 0
    ) {
      world.fail(4, `The last ready pod in ${namespace} was removed.`);
    }
  });
}

/** Guards a site again once nothing of a deletion is under way there, and its operator is back. */
export function resumeGuard(world) {
  for (const site of world.sites.filter(({ mayBeDown }) => mayBeDown)) {
    const [csv, ...others] = world.list('ClusterServiceVersion', site);
    if (site.extensionName) {
      site.mayBeDown = !!csv || readyOf(world.extension(site))?.status !== 'True';
      continue;
    }
    const isOwned = ({ metadata }) =>
      metadata.ownerReferences?.some(({ uid }) => uid === csv.metadata.uid);
    site.mayBeDown = !(
      readyOf(world.subscription(site))?.status === 'True' &&
      world.list('Subscription', site).length === 1 &&
      csv?.status?.phase === 'Succeeded' &&
      !csv.metadata.deletionTimestamp &&
      others.length === 0 &&
      world.list('Deployment', site).every(isOwned)
    );
  }
}

async function findOutage(world, site) {
  const [release, ...others] = world.servingReleases(site);
  if (site.mayBeDown || !release) return;
  if (others.some(({ version }) => version !== release.version)) return 'Two versions serve.';
  for (const api of release.served) {
    const spec = { [sizeField(world, api)]: 1 };
    const tryToCreate = (name) =>
      requestWidgets(world, {
        method: 'POST',
        api,
        namespace: site.dataNamespace,
        query: { dryRun: 'All' },
        body: widget(world, api, name, spec),
      }).then(
        () => 'accepted',
        (error) => error.message,
      );
    const where = `${release.version} serves in ${site.namespace}, but a ${api} widget`;
    const good = await tryToCreate('accepted');
    if (good !== 'accepted') return `${where} cannot be created: ${good}`;
    const bad = release.admits ? await tryToCreate('refused') : REFUSAL;
    if (!bad.includes(REFUSAL)) return `${where} does not reach its webhook: ${bad}`;
  }
}

/** Wherever a pod is ready, the API of its release works, through its converter and its webhook. */
export async function expectServing(world) {
  for (const site of world.sites) await world.eventually(4, () => findOutage(world, site), 1000);
}
