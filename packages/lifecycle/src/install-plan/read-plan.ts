import { keyOf, kinds, type InstallPlan, type PlanStep } from '@olm-ts/api';
import {
  readImageSettings,
  readStoredBundle,
  readUpstreamBundle,
  refuseImageless,
} from '@olm-ts/content-store';
import { readBundleChunks } from '@olm-ts/content-store/chunks';
import {
  HeldError,
  InvalidStepError,
  isTrusted,
  loadSteps,
  storedBundleOf,
  type PlanNamespaces,
  type StepObject,
} from '@olm-ts/v0-rules';
import { storeRuntimeOf } from '../catalog-source/stores.ts';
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

/** The bundle of a step, fetched anew from its catalog, which is in the namespace `home`. */
async function fetchAgain(
  { catalogs, bundles }: Context,
  step: PlanStep,
  home: string,
  namespace: string,
) {
  const { resolving: name, resource } = step;
  const { source, catalog, problem } =
    catalogs.get({ name: resource.sourceName, namespace: home }) ?? {};
  const from = `CatalogSource ${home}/${resource.sourceName}`;
  if (source && !catalog)
    throw new HeldError(`Waiting for ${from}, to fetch ${name} again. ${problem ?? ''}`.trim());
  const entry = catalog?.entries.find((each) => each.name === name);
  if (!source || !entry)
    throw new InvalidStepError(step, `has to be fetched again, and ${from} does not offer ${name}`);
  const state = await bundles.request(source, entry, namespace);
  if (state.status !== 'ready') throw new HeldError(state.message);
  const bundle = await bundles.read(state.stored);
  if (!bundle) throw new Error(`the stored bundle ${keyOf(state.stored)} is gone`);
  return bundle;
}

/** As `readPlanObjects`, but only from content that may be installed. */
export async function loadForInstall(context: Context, steps: PlanStep[], visible: PlanNamespaces) {
  const store = storeRuntimeOf(context);
  // A plan may be older than the policy, or written by hand, so only a new request shows that it is met.
  const hasPolicy = (await readImageSettings(store)).policy.length > 0;
  const inline = steps.find(
    (step) => step.resource.kind === kinds.ClusterServiceVersion.kind && !storedBundleOf(step),
  );
  if (inline) {
    await refuseImageless(store, `The plan's ${inline.resource.name}`).catch(
      ({ message }: Error) => {
        throw new HeldError(message);
      },
    );
  }
  return loadSteps(steps, visible.namespace, async (stored, step) =>
    isTrusted(steps, step, stored.namespace, visible) && !hasPolicy
      ? ((await readUpstreamBundle(context, stored)) ?? readStoredBundle(context, stored))
      : fetchAgain(context, step, stored.namespace, visible.namespace),
  );
}
