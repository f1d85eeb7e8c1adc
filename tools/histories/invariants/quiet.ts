import { setTimeout as sleep } from 'node:timers/promises';

const SETTLED_AFTER_MS = 2500;
const LISTEN_MS = 1500;

/** Invariant 2: the cluster settles, and then writes nothing, even across a restart. */
export async function expectQuiet({ engine }, worlds) {
  const isSettled = (world) => world.violation || world.neglectMs > SETTLED_AFTER_MS;
  const deadline = Date.now() + 30_000;
  while (!worlds.every(isSettled) && Date.now() < deadline) await sleep(200);

  for (const world of worlds) world.act('check that nothing is written');
  await sleep(LISTEN_MS);
  await engine.restart();
  await Promise.race([engine.idle(), sleep(60_000, undefined, { ref: false })]);
  await sleep(LISTEN_MS);
  for (const world of worlds) {
    // A stored bundle that nothing needs is deleted half a minute later, which may be now.
    const isSweep = new RegExp(`^DELETE \\S+/configmaps/${world.id}-v\\d`);
    const writes = world.writes.filter((write) => !isSweep.test(write));
    if (writes.length > 0)
      world.fail(2, `The controller wrote to a settled cluster:\n${writes.join('\n')}`);
  }
}
