import { sampleHistories, simplerThan } from './generate.ts';
import { playBatch } from './play.ts';

const INVARIANTS = [
  'The model could play the history',
  'Every acknowledged value reads back',
  'The cluster settles, and then writes nothing',
  'Each Subscription is Ready, or names a remedy that makes it Ready',
  'No refused or failed step removed a serving pod or webhook',
  'Nothing is left that no install owns',
  'No version starts that a policy holds back',
];

/** The run that the `HISTORIES_*` variables ask for. `docs/contributing.md` lists them. */
export function optionsFrom(env, defaults) {
  const number = (name, fallback) => {
    const value = Number(env[`HISTORIES_${name}`] ?? fallback);
    if (Number.isInteger(value) && value >= 0) return value;
    throw new Error(`Set HISTORIES_${name} to a whole number.`);
  };
  const replay = env.HISTORIES_REPLAY && JSON.parse(env.HISTORIES_REPLAY);
  return {
    replay,
    count: number('COUNT', replay ? 4 : defaults.count),
    seed: number('SEED', defaults.seed),
    concurrency: Math.max(number('CONCURRENCY', 25), 1),
    clusters: Math.max(number('CLUSTERS', 2), 1),
    shrinkSeconds: number('SHRINK_SECONDS', 300),
  };
}

/** Plays a batch of simpler histories at a time, and goes on from the simplest that fails alike. */
async function shrink(failure, { concurrency, shrinkSeconds }, report) {
  const deadline = Date.now() + shrinkSeconds * 1000;
  let simplest = failure;
  let candidates = simplerThan(failure.history);
  while (candidates.length > 0 && Date.now() < deadline) {
    const worlds = await playBatch(candidates.splice(0, concurrency));
    const alike = worlds.find((it) => it.violation?.invariant === failure.violation.invariant);
    if (!alike) continue;
    simplest = alike;
    candidates = simplerThan(alike.history);
    report(`Shrunk to ${alike.history.steps.length} steps.`);
  }
  return simplest;
}

function describeFailure({ history, violation, trace }) {
  const { steps, ...start } = history;
  return [
    `FAILED: ${INVARIANTS[violation.invariant]}.`,
    violation.message,
    `Start: ${JSON.stringify(start)}`,
    ...steps.map((step, index) => `Step ${index + 1}: ${JSON.stringify(step)}`),
    ...trace,
    `Replay: HISTORIES_REPLAY='${JSON.stringify(history)}' npm run tool -- tools/histories/main.ts`,
  ].join('\n');
}

/**
 * Plays the histories, and reports each failure as it happens. Returns their descriptions, of which
 * the first is shrunk.
 */
export async function explore(options, report) {
  const { replay, count, seed, concurrency, clusters } = options;
  const waiting = replay ? Array(count).fill(replay) : sampleHistories(count, seed);
  const startedAt = Date.now();
  const failures = [];
  const totals = { histories: 0, steps: 0, widgets: 0 };

  async function playBatches() {
    while (waiting.length > 0) {
      const batch = waiting.splice(0, concurrency);
      const worlds = await playBatch(batch, (world) => report(`\n${describeFailure(world)}\n`));
      for (const { history, violation, trace, sites } of worlds) {
        totals.histories++;
        totals.steps += history.steps.length;
        totals.widgets += sites.flatMap(({ widgets }) => widgets).length;
        if (violation) failures.push({ history, violation, trace });
      }
      const seconds = Math.round((Date.now() - startedAt) / 1000);
      report(
        `Seed ${seed}: ${totals.histories} histories, ${totals.steps} steps, ` +
          `${totals.widgets} widgets, ${failures.length} failed, ${seconds} s.`,
      );
    }
  }
  await Promise.all(Array.from({ length: clusters }, playBatches));

  failures.sort((a, b) => a.history.steps.length - b.history.steps.length);
  if (failures.length > 0 && !replay) failures[0] = await shrink(failures[0], options, report);
  return { ...totals, failures: failures.map(describeFailure) };
}
