import { fixOf } from '../bundles.ts';
import { approve, editSubscription, publish, setUpgradeable, uninstall } from '../operations.ts';

const waitsForBroken = (world, site) =>
  world.releaseNamed(world.subscription(site).status.currentCSV)?.broken;

/**
 * What a person does about each reason. `says` is the advice that the message must give, so that
 * nothing is done here that its reader would not know to do.
 */
export const REMEDIES = [
  {
    name: 'approve the plan',
    reasons: ['RequiresApproval'],
    says: /approve|^$/,
    follow: approve,
  },
  {
    name: 'let the operator allow the upgrade',
    reasons: ['OperatorConditionNotUpgradeable'],
    says: /Upgradeable/,
    follow: (world, site) => setUpgradeable(world, site, 'True'),
  },
  {
    name: 'move on to a fixed version',
    reasons: ['ProgressDeadlineExceeded', 'InstallCheckFailed'],
    says: /./,
    applies: waitsForBroken,
    async follow(world, site) {
      const newest = world.releases.at(-1);
      if (newest.broken) await publish(world, fixOf(newest, false));
      await editSubscription(world, site, { version: null, channel: 'fast' });
    },
  },
  {
    name: 'uninstall one of the two operators',
    reasons: ['InterOperatorGroupOwnerConflict'],
    says: /Uninstall/,
    follow: uninstall,
  },
];
