import fc from 'fast-check';

// A history is plain data, so that it can be printed, shrunk and replayed. Every step is legal in
// every state: one that has nothing to act on does nothing.

const record = (fields) => fc.record(fields, { noNullPrototype: true });
const sometimes = (oneIn) =>
  fc.oneof(
    { arbitrary: fc.constant(false), weight: oneIn - 1 },
    { arbitrary: fc.constant(true), weight: 1 },
  );

/** What sets one release of the operator apart. `bundles.ts` says what each part means. */
const traits = record({
  apiSteps: fc.nat(2),
  fields: fc.subarray(['colour', 'backup']),
  strict: sometimes(6),
  admits: fc.boolean(),
  renamesDeployment: sometimes(5),
  extras: fc.subarray(['ConfigMap', 'ClusterRole']),
});

const site = fc.nat(2);
const terms = { manual: sometimes(4), orphans: sometimes(4), asExtension: sometimes(4) };

/** A step waits for rest, or cuts in once the controller has made this many writes. */
const afterWrites = fc.oneof(
  { arbitrary: fc.constant(0), weight: 2 },
  { arbitrary: fc.integer({ min: 1, max: 25 }), weight: 1 },
);

const operation = (weight, name, fields = { site }) => ({
  weight,
  arbitrary: record({ do: fc.constant(name), afterWrites, ...fields }),
});

const step = fc.oneof(
  operation(9, 'upgrade', { traits }),
  operation(3, 'publishBroken', { traits }),
  operation(2, 'publishFix', { skips: fc.boolean() }),
  operation(3, 'install', { site, versionsBack: fc.nat(2), ...terms }),
  operation(2, 'hold'),
  operation(1, 'liftHold'),
  operation(3, 'approve'),
  operation(1, 'pin'),
  operation(2, 'liftPin'),
  operation(4, 'rollBack'),
  operation(2, 'switchChannel', { site, channel: fc.constantFrom('fast', 'stable', 'island') }),
  operation(2, 'rename', { site, prunesFirst: fc.boolean() }),
  operation(2, 'closeWindow', { site, traits, isInvalid: sometimes(3) }),
  operation(1, 'openWindow'),
  operation(2, 'requireApproval', { site, traits }),
  operation(3, 'failAndRollBack', { site, traits }),
  operation(1, 'freeze', { site, traits }),
  operation(7, 'convert', { site, killsAfter: afterWrites }),
  operation(2, 'disallow', { site, traits }),
  operation(1, 'allow'),
  operation(1, 'scale'),
  operation(2, 'deleteCsv', { site, newest: fc.boolean() }),
  operation(2, 'uninstall'),
  operation(1, 'restore'),
  operation(2, 'kill', { afterWrites: fc.nat(25) }),
);

const histories = record({
  // Only an operator for all namespaces may have a converter. The others share one CRD.
  tenants: fc.constantFrom(0, 0, 0, 1, 2, 3),
  traits,
  ...terms,
  steps: fc.array(step, { minLength: 1, maxLength: 9, size: 'max' }),
});

export const sampleHistories = (count, seed) =>
  fc.sample(histories, { numRuns: count, seed, unbiased: true });

const weightOf = (history) =>
  history.steps.length * 1000 +
  history.tenants * 100 +
  JSON.stringify(history).replace(/false|:0\b/g, '').length;

/** The histories that are one simplification away, simplest first. */
export function simplerThan(history) {
  const { steps } = history;
  const candidates = [
    ...[...histories.shrink(history, undefined)].map(({ value }) => value),
    // fast-check never drops the end of an array that has a least length.
    ...steps.slice(1).map((_, index) => ({ ...history, steps: steps.slice(0, index + 1) })),
  ];
  const distinct = new Map(candidates.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()]
    .filter((each) => weightOf(each) < weightOf(history))
    .sort((a, b) => weightOf(a) - weightOf(b));
}
