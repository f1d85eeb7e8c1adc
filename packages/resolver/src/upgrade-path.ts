import { Budget } from './budget.ts';
import { whySelected } from './explain/why-selected.ts';
import type { Resolution, Selection } from './outcome.ts';
import type { InstalledOperator, ResolveOptions, ResolveRequest } from './request.ts';
import { resolveWithin } from './resolve.ts';
import { nameSubscriptions } from './subscriptions/subscriber.ts';
import type { NamedSubscription } from './subscriptions/upgrade-options.ts';

export interface UpgradePath {
  /** What each resolution in turn would install, if every install succeeded. */
  readonly steps: readonly (readonly (Selection & { readonly why: readonly string[] })[])[];
  /** The resolution that ends the path. It says what fails, and what is still held back. */
  readonly end: Resolution;
  /** The path was cut, because the catalog's edges lead back to versions that it has been at. */
  readonly loops: boolean;
}

interface State {
  readonly subscriptions: readonly NamedSubscription[];
  readonly installed: readonly InstalledOperator[];
}

/**
 * Resolves again and again, as the controller would, until nothing more is installed. Here
 * `forwardOnly` is the default.
 */
export async function upgradePath(
  request: ResolveRequest,
  options: ResolveOptions = {},
): Promise<UpgradePath> {
  const budget = new Budget(options);
  let state: State = {
    subscriptions: nameSubscriptions(request.subscriptions),
    installed: request.installed?.filter((operator) => operator !== undefined) ?? [],
  };
  const steps = [];
  const visited = new Set<string>();
  for (;;) {
    const subscriptions = state.subscriptions.map((each) => ({ forwardOnly: true, ...each }));
    const end = await resolveWithin({ ...request, ...state, subscriptions }, budget);
    const step = end.groups
      .filter((group) => group.ok)
      .flatMap(({ install, outcomes }) =>
        install.map((each) => ({ ...each, why: whySelected(each, outcomes) })),
      )
      .filter(({ alreadyInstalled }) => !alreadyInstalled);
    const position = JSON.stringify(state.installed.map(({ name }) => name).sort());
    if (step.length === 0 || visited.has(position)) return { steps, end, loops: step.length > 0 };
    visited.add(position);
    steps.push(step);
    state = afterInstalling(step, state);
  }
}

function afterInstalling(step: readonly Selection[], { subscriptions, installed }: State): State {
  const replaced = new Set(step.map(({ replaces }) => replaces));
  const moved = subscriptions.map((subscription) => {
    const selection = step.find((each) => each.subscriptions.includes(subscription.name));
    return selection ? { ...subscription, installedCSV: selection.name } : subscription;
  });
  // A dependency gets a Subscription of its own, and is upgraded through that.
  const generated = step
    .filter((selection) => selection.subscriptions.length === 0)
    .map(({ package: packageName, channel, catalog, name }) => ({
      package: packageName,
      channel,
      source: catalog.name,
      sourceNamespace: catalog.namespace,
      installedCSV: name,
    }));
  return {
    subscriptions: nameSubscriptions([...moved, ...generated]),
    installed: [
      ...installed.filter(({ name }) => !replaced.has(name)),
      ...step.map(({ entry }) => entry),
    ],
  };
}
