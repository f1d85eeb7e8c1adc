import { setTimeout as sleep } from 'node:timers/promises';
import { nextRelease } from './bundles.ts';
import { expectNoLeftovers } from './invariants/leftovers.ts';
import { guardPolicies } from './invariants/policies.ts';
import { expectQuiet } from './invariants/quiet.ts';
import { assess, expectRecovery } from './invariants/readiness.ts';
import { expectServing, guardServing, resumeGuard } from './invariants/serving.ts';
import { expectValuesReadBack } from './invariants/values.ts';
import { approve, OPERATIONS, publish, removeOperator } from './operations.ts';
import { POLICY_OPERATIONS } from './policy-operations.ts';
import { historyId, startTestbed } from './testbed.ts';
import { Violation, World } from './world.ts';
import { startWriter } from './writer.ts';

const STEPS = { ...OPERATIONS, ...POLICY_OPERATIONS };

const AT_REST_AFTER_MS = 600;
/** A step may well follow a state that is stuck. Whether it is stuck is judged at the end. */
const STUCK_AFTER_MS = 4000;

/** Waits until every Subscription has an answer, or until the controller has made so many writes. */
async function rest(world, afterWrites = 0) {
  const isAnswered = (site) => {
    const finding = assess(world, site);
    const isLeaving = ({ metadata }) => metadata.deletionTimestamp;
    return (!finding || finding.remedy) && !world.list('Subscription', site).some(isLeaving);
  };
  const isStuck = () => world.neglectMs > STUCK_AFTER_MS || world.silenceMs > 5 * STUCK_AFTER_MS;
  const isAtRest = () =>
    world.silenceMs > AT_REST_AFTER_MS && (isStuck() || world.sites.every(isAnswered));
  const isInterrupted = () => afterWrites > 0 && world.writes.length >= afterWrites;
  await world.eventually(
    2,
    () => !isAtRest() && !isInterrupted() && 'It is busy.',
    afterWrites ? 15 : 150,
  );
  if (isAtRest()) resumeGuard(world);
}

async function playSteps(world) {
  const { tenants, traits, manual, orphans, asExtension, steps } = world.history;
  await publish(world, nextRelease(world, traits));
  for (let site = 0; site < Math.max(tenants, 1); site++) {
    await OPERATIONS.install(world, undefined, {
      site,
      manual,
      orphans,
      asExtension: asExtension && tenants < 2,
    });
  }
  if (manual) {
    await rest(world);
    for (const site of world.sites) await approve(world, site);
  }
  if (steps[0].afterWrites === 0) {
    // The API server holds back the first creations of a new kind for seconds.
    const isEmpty = () => world.sites.some(({ widgets }) => widgets.length < 2);
    await world.eventually(4, () => isEmpty() && 'The first install accepts no widgets.');
  }
  for (const step of steps) {
    await rest(world, step.afterWrites);
    const site = world.sites[(step.site ?? 0) % world.sites.length];
    world.act(`${step.do} ${'site' in step && step.do !== 'install' ? site.namespace : ''}`);
    await STEPS[step.do](world, site, step, () => rest(world));
  }
  await rest(world);
}

async function playAndRecover(world) {
  guardServing(world);
  guardPolicies(world);
  const writer = startWriter(world);
  try {
    await playSteps(world);
    await expectServing(world);
    await expectRecovery(world);
    resumeGuard(world);
    await expectServing(world);
  } finally {
    await writer.stop();
  }
}

async function checkWhatRemains(world) {
  await expectNoLeftovers(world);
  await expectValuesReadBack(world);
}

async function uninstallEverything(world) {
  world.act('uninstall everything');
  for (const site of world.sites) await removeOperator(world, site);
}

/**
 * Plays the histories at once, on a cluster of their own. Returns a World for each. `onFailure`
 * hears of one that fails without waiting for the others.
 */
export async function playBatch(histories, onFailure = () => undefined) {
  const testbed = await startTestbed(histories.length);
  const worlds = histories.map((history, index) => new World(testbed, historyId(index), history));
  for (const world of worlds) world.once('violation', () => onFailure(world));
  const inEach = (stage) =>
    Promise.all(
      worlds
        .filter(({ violation }) => !violation)
        .map((world) =>
          stage(world).catch((error) => {
            if (error instanceof Violation) world.fail(error.invariant, error.message);
            else world.fail(0, error.stack);
          }),
        ),
    );
  try {
    await inEach(playAndRecover);
    await inEach(checkWhatRemains);
    await expectQuiet(testbed, worlds);
    await inEach(uninstallEverything);
    await sleep(AT_REST_AFTER_MS);
    await inEach(checkWhatRemains);
    return worlds;
  } finally {
    await testbed.stop();
  }
}
