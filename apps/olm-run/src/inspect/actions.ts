import * as inspect from '@olm-ts/run-bundle/inspect';
import type { Command } from 'commander';
import { runOnCluster, withCluster } from '../cluster.ts';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { printResult } from '../terminal/output.ts';
import { describeDiff } from './diff-text.ts';
import {
  describeApproval,
  describeExplanation,
  describeExplanations,
  describeOperators,
} from './results.ts';

interface ListFlags extends CommonFlags {
  allNamespaces?: boolean;
  protectedNamespace?: string[];
}

interface DiffFlags extends CommonFlags, RegistryFlags {
  all?: boolean;
}

interface RollbackFlags extends CommonFlags {
  to?: string;
}

/** Asks the cluster one question, and prints the answer. */
async function show<T>(
  flags: CommonFlags,
  ask: (options: inspect.ClusterOptions) => Promise<T>,
  toText: (result: T) => string,
): Promise<void> {
  const { namespace, timeout: timeoutMs } = flags;
  const result = await withCluster(flags, (client) => ask({ client, namespace, timeoutMs }));
  printResult(flags, result, toText);
}

export function list(flags: ListFlags): Promise<void> {
  const { allNamespaces, protectedNamespace: protectedNamespaces } = flags;
  const where = { allNamespaces, protectedNamespaces };
  return show(flags, (task) => inspect.listOperators({ ...task, ...where }), describeOperators);
}

export function explain(name: string | undefined, flags: ListFlags, command: Command) {
  if (Boolean(name) === Boolean(flags.allNamespaces))
    command.error('error: give either a name or --all-namespaces', { exitCode: 2 });
  if (!name) return show(flags, inspect.explainAll, describeExplanations);
  return show(flags, (task) => inspect.explain(name, task), describeExplanation);
}

export function diff(target: string, flags: DiffFlags): Promise<void> {
  const pull = pullOptionsOf(flags);
  const toText = (diff: inspect.UpgradeDiff) => describeDiff(diff, flags.all);
  return show(flags, (task) => inspect.diffUpgrade(target, { ...task, pull }), toText);
}

export function approve(name: string, flags: DiffFlags): Promise<void> {
  const pull = pullOptionsOf(flags);
  const toText = (approval: inspect.Approval) => describeApproval(approval, flags.all);
  return show(flags, (task) => inspect.approve(name, { ...task, pull }), toText);
}

export async function rollback(name: string, flags: RollbackFlags): Promise<void> {
  const result = await runOnCluster(flags, (task) =>
    inspect.rollback(name, { ...task, to: flags.to }),
  );
  const { subscription, to, version } = result;
  const pin = `Subscription ${subscription} is pinned to ${version}: remove its spec.version to upgrade again.`;
  printResult(flags, result, () => `${to} is running. ${pin}`);
}
