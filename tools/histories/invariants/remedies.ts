import { fixOf, sizeField } from '../bundles.ts';
import {
  approve,
  editSubscription,
  publish,
  removeOperator,
  setUpgradeable,
} from '../operations.ts';
import { allowOnly, liftPolicy } from '../policy-operations.ts';
import { storageOf } from '../world.ts';
import { requestWidgets } from '../writer.ts';

const pinTo = (world, site, version) => editSubscription(world, site, { version, channel: 'fast' });

/** Tries each release that is not broken once, of those that `fit`, from the newest down. */
async function chooseVersion(world, site, fits = () => true) {
  const tried = (site.triedVersions ??= new Set());
  tried.add(world.releaseNamed(world.subscription(site).status.currentCSV)?.version);
  const choice = world.releases.findLast((it) => !it.broken && !tried.has(it.version) && fits(it));
  if (!choice) return;
  tried.add(choice.version);
  await pinTo(world, site, choice.version);
}

/** If every release with a converter is broken, its publisher has to fix one first. */
async function chooseConverter(world, site) {
  const converting = world.releases.filter(({ converts }) => converts);
  if (converting.length > 0 && converting.every(({ broken }) => broken))
    await publish(world, fixOf(converting.at(-1), false));
  await chooseVersion(world, site, ({ converts }) => converts);
}

/** Patches the spec of every widget with what `edit` makes of it. */
async function editWidgets(world, edit) {
  const api = storageOf(world.crd);
  for (const { widgets, dataNamespace: namespace } of world.sites) {
    for (const { name } of widgets) {
      const request = (rest) => requestWidgets(world, { api, namespace, name, ...rest });
      await request({ method: 'GET' })
        .then(({ spec }) => request({ method: 'PATCH', body: { spec: edit(spec, api) } }))
        .catch((error) => world.note(`  ${namespace}/${name} cannot be edited: ${error.message}`));
    }
  }
}

/**
 * What a person does about each reason. `says` is the advice that the message must give, so that
 * nothing is done here that its reader would not know to do. `applies` says when the cause can be
 * true, so that a false refusal has no remedy.
 */
export const REMEDIES = [
  {
    name: 'approve the plan',
    reasons: ['RequiresApproval', 'UpgradeRefused'],
    // `InstallPlanPending` has no message.
    says: /approve|^$/,
    applies: (world, site) =>
      !world.approvedPlans.has(world.subscription(site).status.installPlanRef?.uid),
    follow: approve,
  },
  {
    name: 'allow the package',
    reasons: ['PackageNotAllowed'],
    says: /packagePolicy/,
    applies: (world, site) => world.testbed.allowed.has(site.namespace),
    follow: (world, site) => allowOnly(world, site, undefined),
  },
  {
    name: 'open the window',
    reasons: ['OutsideMaintenanceWindow', 'InvalidUpgradePolicy'],
    says: /until 2027-03-28T01:00:00Z|until the upgrade policy is corrected.*hour/,
    applies: (world, site) => world.subscription(site).spec.upgradePolicy?.windows,
    follow: (world, site) => liftPolicy(world, site, 'window'),
  },
  {
    name: 'wait for the freeze to end',
    reasons: ['UpgradesPaused'],
    says: /until an administrator/,
    applies: (world) => world.testbed.freezes > 0,
    follow: () => undefined,
  },
  {
    name: 'let the failed version be tried again',
    reasons: ['RolledBack'],
    says: /onFailure to Hold/,
    applies: (world, site) => world.subscription(site).spec.upgradePolicy?.onFailure,
    follow: (world, site) => liftPolicy(world, site, 'rollback'),
  },
  {
    name: 'let the operator allow the upgrade',
    reasons: ['OperatorConditionNotUpgradeable'],
    says: /allow the upgrade/,
    applies: (_, site) => site.holds,
    follow: (world, site) => setUpgradeable(world, site, 'True'),
  },
  {
    name: 'publish a fix, and let it be installed',
    reasons: ['ProgressDeadlineExceeded', 'InstallCheckFailed', 'RolloutFailed'],
    says: /publish a fix|get deployments,pods/,
    applies: (world, site) => world.installedRelease(site)?.broken,
    async follow(world, site) {
      const newest = world.releases.at(-1);
      if (newest.broken) await publish(world, fixOf(newest, false));
      await pinTo(world, site, null);
    },
  },
  {
    name: 'choose a channel that has the version',
    reasons: [
      'NoUpgradePath',
      'OutsideVersionRange',
      'ChannelNotFound',
      'PackageNotFound',
      'ResolutionFailed',
    ],
    says: /channel|spec\.version/,
    applies: (world, site) => world.subscription(site).spec.channel !== 'fast',
    follow: (world, site) => editSubscription(world, site, { channel: 'fast' }),
  },
  {
    name: 'edit the widgets to fit the schema',
    reasons: ['UnsafeCrdChange'],
    says: /Edit that object/,
    applies: (world) => world.releases.some(({ strict }) => strict),
    follow: (world) => editWidgets(world, () => ({ tier: 'gold' })),
  },
  {
    name: 'move the size to the field that the converter knows',
    reasons: ['UnsafeCrdChange'],
    says: /Move that value/,
    applies: (world) => world.isRelabelled,
    follow: (world) =>
      editWidgets(world, ({ size, capacity }, api) => ({
        size: null,
        capacity: null,
        [sizeField(world, api)]: size ?? capacity,
      })),
  },
  {
    name: 'choose a version with the converter',
    reasons: ['UnsafeCrdChange'],
    says: /version (with|that has) the conversion webhook/,
    applies: (world) => world.isGlobal,
    follow: chooseConverter,
  },
  {
    name: 'choose a version whose converter answers',
    reasons: ['InstallPlanFailed'],
    says: /converter .* does not answer.*set spec\.version to a version that works/,
    applies: (world, site) => world.installedRelease(site)?.broken,
    follow: chooseConverter,
  },
  {
    name: 'uninstall the other operator',
    reasons: ['InterOperatorGroupOwnerConflict', 'InstallPlanFailed', 'CrdInUse', 'OwnerConflict'],
    says: /uninstall th|remove one of the two/i,
    applies: (world) => world.sites.length > 1,
    async follow(world, site, { message }) {
      const others = world.sites.filter((each) => each !== site);
      const named = others.filter(({ namespace }) => message.includes(namespace));
      for (const other of named.length > 0 ? named : others) await removeOperator(world, other);
    },
  },
];
