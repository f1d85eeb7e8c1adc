import { keyOf, type InstallPlan, type PlanStep } from '@olm-ts/api';
import { readStoredBundle, readUpstreamBundle } from '@olm-ts/content-store';
import { readBundleChunks } from '@olm-ts/content-store/chunks';
import {
  HeldError,
  InvalidStepError,
  isTrusted,
  loadSteps,
  type PlanNamespaces,
  type StepObject,
} from '@olm-ts/v0-rules';
import type { Context, Runtime } from '../runtime/context.ts';

/** What a plan of this OLM or of upstream's would write. It needs no engine, and writes nothing. */
export function readPlanObjects(
  reader: Pick<Runtime, 'client' | 'signal'>,
  { metadata, status }: InstallPlan,
): Promise<StepObject[]> {
  return loadSteps(
    status?.plan ?? [],
    metadata.namespace,
    async (stored) =>
      (await readUpstreamBundle(reader, stored)) ?? readBundleChunks(reader, stored),
  );
}

/** The bundle of a step, fetched anew from its catalog in the plan's own namespace. */
async function fetchAgain({ catalogs, bundles }: Context, step: PlanStep, namespace: string) {
  const { resolving: name, resource } = step;
  const { source, catalog } = catalogs.get({ name: resource.sourceName, namespace }) ?? {};
  const from = `CatalogSource ${namespace}/${resource.sourceName}`;
  if (source && !catalog) throw new HeldError(`Waiting for ${from}, to fetch ${name} again.`);
  const entry = catalog?.entries.find((each) => each.name === name);
  if (!source || !entry)
    throw new InvalidStepError(step, `has no checksum, and ${from} does not offer ${name}`);
  const state = await bundles.request(source, entry, namespace);
  if (state.status !== 'ready') throw new HeldError(state.message);
  const bundle = await bundles.read(state.stored);
  if (!bundle) throw new Error(`the stored bundle ${keyOf(state.stored)} is gone`);
  return bundle;
}

/** As `readPlanObjects`, but only from content that may be installed. */
export function loadForInstall(context: Context, steps: PlanStep[], visible: PlanNamespaces) {
  return loadSteps(steps, visible.namespace, async (stored, step) =>
    isTrusted(steps, step, stored.namespace, visible)
      ? ((await readUpstreamBundle(context, stored)) ?? readStoredBundle(context, stored))
      : fetchAgain(context, step, visible.namespace),
  );
}
