import * as inspect from '@olm-ts/run-bundle/inspect';
import type { CommonFlags } from '../bundle/flags.ts';
import { withCluster } from '../cluster.ts';
import { pullOptionsOf, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printResult } from '../terminal/output.ts';
import { withProgress } from '../terminal/progress.ts';
import { describeDiff } from './diff-text.ts';
import { describeApproval, describeExplanation, describeOperators } from './results.ts';

export interface ListFlags extends CommonFlags {
  allNamespaces?: boolean;
  protectedNamespace?: string[];
}

export interface ReviewFlags extends CommonFlags {
  all?: boolean;
}

export interface DiffFlags extends ReviewFlags, RegistryFlags {}

export interface RollbackFlags extends CommonFlags {
  to?: string;
}

function inspecting<T>(
  flags: CommonFlags,
  work: (options: inspect.InspectOptions) => Promise<T>,
): Promise<T> {
  return withCluster(flags, (client) =>
    work({ client, namespace: flags.namespace, timeoutMs: flags.timeout }),
  );
}

export async function listAction(flags: ListFlags): Promise<void> {
  const { allNamespaces, protectedNamespace: protectedNamespaces } = flags;
  const operators = await inspecting(flags, (options) =>
    inspect.listOperators({ ...options, allNamespaces, protectedNamespaces }),
  );
  printResult(flags, operators, describeOperators);
}

export async function explainAction(name: string, flags: CommonFlags): Promise<void> {
  printResult(
    flags,
    await inspecting(flags, (options) => inspect.explain(name, options)),
    describeExplanation,
  );
}

export async function diffAction(target: string, flags: DiffFlags): Promise<void> {
  const pull = pullOptionsOf(flags);
  printResult(
    flags,
    await inspecting(flags, (options) => inspect.diffUpgrade(target, { ...options, pull })),
    (diff) => describeDiff(diff, flags.all),
  );
}

export async function approveAction(name: string, flags: ReviewFlags): Promise<void> {
  const approval = await inspecting(flags, (options) => inspect.approve(name, options));
  printResult(flags, approval, (result) => describeApproval(result, flags.all));
}

export async function rollbackAction(name: string, flags: RollbackFlags): Promise<void> {
  const signal = interruptSignal();
  const result = await inspecting(flags, (options) =>
    withProgress((onProgress) =>
      inspect.rollback(name, { ...options, to: flags.to, signal, onProgress }),
    ),
  );
  printResult(
    flags,
    result,
    ({ subscription, to, version }) =>
      `${to} is running. Subscription ${subscription} is pinned to ${version}: remove its spec.version to upgrade again.`,
  );
}
