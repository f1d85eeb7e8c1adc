import { keyOf, kinds, type InstallPlan, type PlanStep } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { readStoredBundle, type StoredBundle } from '@olm-ts/content-store';
import type { CrdOrigin } from '@olm-ts/installer';
import {
  hasChecksum,
  InvalidStepError,
  objectsOfSteps,
  storedBundleOf,
  type StepObject,
} from '@olm-ts/v0-rules';
import type { Context } from '../runtime/context.ts';
import { HeldError } from './take-over.ts';
import { readUpstreamBundle } from './upstream-bundle.ts';

/** The bundle of a step, fetched anew from its catalog. */
async function fetchAgain(
  { catalogs, bundles }: Context,
  plan: InstallPlan,
  step: PlanStep,
  { namespace }: StoredBundle,
): Promise<Bundle> {
  const { resolving: name, resource } = step;
  const { source, catalog } = catalogs.get({ name: resource.sourceName, namespace }) ?? {};
  const from = `CatalogSource ${namespace}/${resource.sourceName}`;
  if (source && !catalog) throw new HeldError(`Waiting for ${from}, to fetch ${name} again.`);
  const entry = catalog?.entries.find((each) => each.name === name);
  if (!source || !entry)
    throw new InvalidStepError(step, `has no checksum, and ${from} does not offer ${name}`);
  const state = await bundles.request(source, entry, plan.metadata.namespace);
  if (state.status !== 'ready') throw new HeldError(state.message);
  const bundle = await bundles.read(state.stored);
  if (!bundle) throw new Error(`the stored bundle ${keyOf(state.stored)} is gone`);
  return bundle;
}

export interface LoadedSteps {
  readonly objects: StepObject[];
  /** Where the objects that come with a CSV are from. */
  readonly originOf: (csvName: string | undefined) => CrdOrigin;
}

/** The object of each of a plan's steps, from the step itself or from its stored bundle. */
export async function loadSteps(
  context: Context,
  plan: InstallPlan,
  steps: readonly PlanStep[],
): Promise<LoadedSteps> {
  const { settings } = context;
  const { namespace } = plan.metadata;
  const visible = [namespace, settings.globalCatalogNamespace];
  const bundles = new Map<string, Bundle>();
  for (const step of steps) {
    const stored = storedBundleOf(step);
    if (!stored || bundles.has(keyOf(stored))) continue;
    if (!visible.includes(stored.namespace)) {
      throw new InvalidStepError(
        step,
        `refers to namespace ${stored.namespace}, whose catalogs this one cannot see`,
      );
    }
    // Upstream's plans have no checksum, so nothing shows who wrote the ConfigMap that they name.
    const isUnproven =
      stored.namespace !== settings.globalCatalogNamespace && !hasChecksum(steps, step);
    const bundle = isUnproven
      ? await fetchAgain(context, plan, step, stored)
      : ((await readUpstreamBundle(context, stored)) ?? (await readStoredBundle(context, stored)));
    if (!bundle)
      throw new InvalidStepError(step, `refers to ConfigMap ${keyOf(stored)}, which is gone`);
    bundles.set(keyOf(stored), bundle);
  }
  const objects = objectsOfSteps(steps, namespace, (at) => bundles.get(keyOf(at)) as Bundle);

  // A plan may be written by hand, so what its steps say of their catalog does not count.
  function originOf(csvName: string | undefined): CrdOrigin {
    const places = objects
      .filter(({ step, object: { kind, metadata } }) =>
        kind === kinds.ClusterServiceVersion.kind
          ? metadata.name === csvName || step.resolving === csvName
          : step.resolving === csvName &&
            (kind === kinds.CustomResourceDefinition.kind || storedBundleOf(step)),
      )
      .map(({ step }) => storedBundleOf(step));
    const [first] = places;
    const isGlobal =
      first?.namespace === settings.globalCatalogNamespace &&
      places.every((place) => place && keyOf(place) === keyOf(first));
    const bundle = isGlobal ? bundles.get(keyOf(first)) : undefined;
    return bundle && bundle.csv.metadata.name === csvName
      ? { package: bundle.package }
      : { namespace };
  }
  return { objects, originOf };
}
