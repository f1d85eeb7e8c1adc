import { keyOf, type InstallPlan } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { readBundleChunks } from '@olm-ts/content-store/chunks';
import {
  InvalidStepError,
  objectsOfSteps,
  storedBundleOf,
  type StepObject,
} from '@olm-ts/v0-rules';
import type { Runtime } from '../runtime/context.ts';
import { readUpstreamBundle } from './upstream-bundle.ts';

type Reader = Pick<Runtime, 'client' | 'signal'>;

/** What a plan of this OLM or of upstream's would write. It needs no engine, and writes nothing. */
export async function readPlanObjects(reader: Reader, plan: InstallPlan): Promise<StepObject[]> {
  const steps = plan.status?.plan ?? [];
  const bundles = new Map<string, Bundle>();
  for (const step of steps) {
    const stored = storedBundleOf(step);
    if (!stored || bundles.has(keyOf(stored))) continue;
    const bundle =
      (await readUpstreamBundle(reader, stored)) ?? (await readBundleChunks(reader, stored));
    if (!bundle)
      throw new InvalidStepError(step, `refers to the missing ConfigMap ${keyOf(stored)}`);
    bundles.set(keyOf(stored), bundle);
  }
  return objectsOfSteps(steps, plan.metadata.namespace, (at) => bundles.get(keyOf(at)) as Bundle);
}
