import { problemsIn, subscriptionSchema } from '@olm-ts/api/schemas';

/** A Subscription's `spec.config`, but for the `selector` that no OLM acts on. */
const schema = subscriptionSchema.shape.spec.shape.config
  .unwrap()
  .omit({ selector: true })
  .strict();

export function deploymentConfigProblems(config: unknown): string[] {
  return problemsIn(schema, config).map((problem) => `in "deploymentConfig", ${problem}`);
}
