import { keyOf, kinds, type InstallPlan, type ObjectName } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import {
  InvalidStepError,
  objectsOfSteps,
  storedBundleOf,
  type StepObject,
} from '@olm-ts/v0-rules';
import { parseBundle } from '../catalog-source/bundles/bundle-format.ts';
import { readChunks } from '../catalog-source/stored-chunks.ts';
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
    const bundle = (await readUpstreamBundle(reader, stored)) ?? (await readOurs(reader, stored));
    if (!bundle)
      throw new InvalidStepError(step, `refers to the missing ConfigMap ${keyOf(stored)}`);
    bundles.set(keyOf(stored), bundle);
  }
  return objectsOfSteps(steps, plan.metadata.namespace, (at) => bundles.get(keyOf(at)) as Bundle);
}

async function readOurs({ client, signal }: Reader, stored: ObjectName) {
  const first = await client.get(kinds.ConfigMap, stored, { signal });
  return first && parseBundle(await readChunks(client, first, signal));
}
