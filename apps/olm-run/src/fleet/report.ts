import * as fleet from '@olm-ts/fleet';
import { RunError } from '@olm-ts/run-bundle/inspect';
import { withCatalogCache } from '../catalog/catalog-cache.ts';
import { connectTo, runOnCluster } from '../cluster.ts';
import { pullOptionsOf, type CommonFlags, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import {
  formatBytes,
  formatTable,
  printNote,
  printResult,
  printWarning,
} from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';

interface ReportFlags extends Omit<CommonFlags, 'context'>, RegistryFlags {
  context?: string[];
  kubernetes?: string;
  failOn?: string[];
  cache?: boolean;
}

function gateOf({ failOn = [], kubernetes }: ReportFlags): fleet.FindingType[] {
  const unknown = failOn.find((name) => ![...fleet.FINDING_TYPES, 'any'].includes(name));
  const problem = unknown
    ? `--fail-on ${unknown}: use any, or some of ${fleet.FINDING_TYPES.join(', ')}.`
    : failOn.includes('kubernetes') && !kubernetes && '--fail-on kubernetes needs --kubernetes.';
  if (problem) throw new RunError('INVALID_OPTION', problem);
  return fleet.FINDING_TYPES.filter((type) => failOn.includes(type) || failOn.includes('any'));
}

export async function report(flags: ReportFlags): Promise<void> {
  const { kubeconfig, kubernetes, context: contexts = [undefined] } = flags;
  const gate = gateOf(flags);
  const clusters = new Map(
    contexts.map((context) => [
      context ?? 'current context',
      () => connectTo({ kubeconfig, context }),
    ]),
  );
  const limits = { timeoutMs: flags.timeout, signal: interruptSignal() };
  const result = await withCatalogCache(flags, (cache) =>
    fleet.report({ clusters, kubernetes, ...limits, pull: { ...pullOptionsOf(flags), ...cache } }),
  );
  printResult(flags, result, flags.output === 'html' ? fleet.reportAsHtml : describeReport);
  const failures = fleet.gateFailures(result, gate);
  if (failures.length === 0) return;
  printNote(`Failed: ${failures.join('; ')}.`);
  process.exitCode = 1;
}

function describeCluster({ name, kubernetes, error, operators }: fleet.ClusterReport): string {
  if (error) return `${name}: ${error}`;
  const troubled = operators.filter(({ findings }) => findings.length > 0);
  const heading = `${name}: Kubernetes ${kubernetes}. Operators with findings: ${troubled.length} of ${operators.length}.`;
  const rows = troubled.flatMap((operator) =>
    operator.findings.map(({ type, message, unchecked }) => [
      operator.namespace,
      operator.package ?? operator.name,
      operator.version ?? '-',
      type + (unchecked ? '?' : ''),
      safeLine(unchecked ? `Not checked. ${message}` : message),
    ]),
  );
  const headings = ['NAMESPACE', 'PACKAGE', 'VERSION', 'FINDING', 'DETAIL'];
  return rows.length > 0 ? `${heading}\n\n${formatTable(headings, rows)}` : heading;
}

const describeReport = ({ clusters }: fleet.Report) => clusters.map(describeCluster).join('\n\n');

export async function gather(given: string | undefined, flags: CommonFlags): Promise<void> {
  const file = given ?? `olm-gather-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.tar.gz`;
  const result = await runOnCluster(flags, (task) => fleet.gather({ ...task, file }));
  for (const each of result.missing) printWarning(`Left out ${each}`);
  printResult(
    flags,
    { ok: true, ...result },
    () => `Wrote ${file} (${formatBytes(result.bytes)}).`,
  );
}
