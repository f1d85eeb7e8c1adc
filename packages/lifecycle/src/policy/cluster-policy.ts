import type { InstallPlan, OLMConfig, UpgradePolicy } from '@olm-ts/api';
import { watchChanges, type Keys } from '@olm-ts/controller-kit';
import { OLM_CONFIG_NAME } from '@olm-ts/copied-csv';
import { contentHash } from '@olm-ts/naming';
import {
  allowanceIn,
  effectivePolicy,
  packagePolicyProblem,
  upgradeTiming,
  type Allowance,
  type Timing,
} from '@olm-ts/policy';
import { packageRefusal, upgradesNotBegun } from '@olm-ts/v0-rules';
import { csvCache, namespaceCache, olmConfigCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** Timers stand still while a machine is suspended, and do not follow a clock that is set. */
const LONGEST_WAIT_MS = 10 * 60_000;

/** An engine that serves one install has no OLMConfig to follow, and does not watch for one. */
export function configOf({ scope, cache }: Runtime): OLMConfig | undefined {
  return scope.followsConfig ? cache(olmConfigCache).get({ name: OLM_CONFIG_NAME }) : undefined;
}

/** As `configOf`, for code that may run before the caches are read, or on a replica that does not lead. */
export async function readConfig(runtime: Runtime): Promise<OLMConfig | undefined> {
  if (runtime.scope.followsConfig) await runtime.cache(olmConfigCache).start(runtime.signal);
  return configOf(runtime);
}

export function allowanceOf(runtime: Runtime, name: string): Allowance | undefined {
  const namespace = runtime.cache(namespaceCache).get({ name });
  return allowanceIn(namespace && { ...namespace.metadata.labels }, configOf(runtime));
}

const nowOf = ({ settings }: Runtime) => settings.windowClock?.() ?? new Date();

/** Whether upgrades may start now, for a Subscription or an extension, or else by the cluster's default. */
export function timingOf(
  runtime: Runtime,
  subject?: { readonly spec: { readonly upgradePolicy?: UpgradePolicy | undefined } },
): Promise<Timing> {
  const policy = effectivePolicy(subject?.spec.upgradePolicy, configOf(runtime));
  return upgradeTiming(policy, nowOf(runtime));
}

/** How long until it is worth asking `timingOf` again. */
export function msUntil(runtime: Runtime, changesAt: number): number {
  return Math.min(Math.max(changesAt - nowOf(runtime).getTime(), 1), LONGEST_WAIT_MS);
}

/** Why the policies keep a plan from writing now, if they do. */
export async function policyHoldOn(runtime: Runtime, plan: InstallPlan) {
  const { namespace } = plan.metadata;
  const allowance = allowanceOf(runtime, namespace);
  const refusal = allowance && packageRefusal(plan, allowance);
  if (refusal) return { reason: 'PackageNotAllowed', cause: refusal, waitMs: undefined };
  const csvs = runtime.cache(csvCache).list(namespace);
  const subscriptions = runtime.cache(subscriptionCache).list(namespace);
  for (const { name, subscription } of upgradesNotBegun(plan, csvs, subscriptions)) {
    const { hold, changesAt } = await timingOf(runtime, subscription);
    if (!hold) continue;
    const waitMs = changesAt && msUntil(runtime, changesAt);
    return { reason: hold.reason, cause: `${name} waits ${hold.message}`, waitMs };
  }
  return undefined;
}

/** What the OLMConfig's status says of its policies. Each condition is `True` or absent. */
export async function policyConditions(runtime: Runtime) {
  const { hold, problem } = await timingOf(runtime);
  const raised = (type: string, reason: string, message: string | false | undefined) =>
    message ? [{ type, status: 'True' as const, reason, message }] : [];
  return [
    ...raised(
      'UpgradesPaused',
      'Paused',
      hold?.reason === 'UpgradesPaused' &&
        'No upgrade starts until spec.upgradePolicy.paused is removed.',
    ),
    ...raised('UpgradePolicyInvalid', 'InvalidWindow', problem),
    ...raised('PackagePolicyInvalid', 'InvalidSelector', packagePolicyProblem(configOf(runtime))),
  ];
}

/** Wakes the keys of one namespace, or of all, when a policy that applies there may have changed. */
export function watchPolicies(runtime: Runtime, keysIn: (namespace?: string) => Keys) {
  if (!runtime.scope.followsConfig) return [];
  const policies = (config?: OLMConfig) =>
    contentHash([config?.spec?.upgradePolicy, config?.spec?.packagePolicy]);
  return [
    watchChanges(olmConfigCache, (now, before) => policies(now) !== policies(before) && keysIn()),
    watchChanges(
      namespaceCache,
      (now) => !!now && !!configOf(runtime)?.spec?.packagePolicy && keysIn(now.metadata.name),
    ),
  ];
}
