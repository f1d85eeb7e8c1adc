import { InvalidSelectorError, matchesSelector, type OLMConfig } from '@olm-ts/api';

type Config = Pick<OLMConfig, 'spec'> | undefined;
type Labels = Readonly<Record<string, string>>;

/** The packages that a limited namespace may see and install. */
export interface Allowance {
  /** Sorted, so that equal allowances have equal lists. */
  readonly patterns: readonly string[];
  /** Set if the policy cannot be read. Nothing is allowed then. */
  readonly problem?: string | undefined;
  readonly allows: (packageName: string) => boolean;
}

/** What is wrong with the cluster's package policy, if anything is. */
export function packagePolicyProblem(config: Config): string | undefined {
  for (const [index, { namespaceSelector }] of (config?.spec?.packagePolicy ?? []).entries()) {
    try {
      // One at a time, as matching stops at the first that fails.
      for (const each of namespaceSelector?.matchExpressions ?? [])
        matchesSelector({ matchExpressions: [each] }, {});
    } catch (error) {
      if (!(error instanceof InvalidSelectorError)) throw error;
      return `spec.packagePolicy[${index}] of OLMConfig cluster has a bad namespaceSelector: ${error.message}`;
    }
  }
  return undefined;
}

/**
 * What the rules that select a namespace allow between them, or undefined if none selects it. Without
 * `labels`, the namespace is not known yet, and nothing is allowed.
 */
export function allowanceIn(labels: Labels | undefined, config: Config): Allowance | undefined {
  const rules = config?.spec?.packagePolicy ?? [];
  if (rules.length === 0) return undefined;
  const problem = packagePolicyProblem(config);
  if (problem ?? !labels) return { patterns: [], problem, allows: () => false };
  const own = rules.filter((rule) => matchesSelector(rule.namespaceSelector ?? {}, labels));
  if (own.length === 0) return undefined;
  const patterns = [...new Set(own.flatMap(({ allow = [] }) => allow))].sort();
  const exact = new Set(patterns);
  const wild = patterns.filter((each) => each.includes('*')).map((each) => each.split('*'));
  return { patterns, allows: (name) => exact.has(name) || wild.some((each) => fits(name, each)) };
}

/** Whether `name` is these parts with any text between them. A regular expression could backtrack. */
function fits(name: string, [first = '', ...rest]: readonly string[]): boolean {
  const last = rest.pop() ?? '';
  let at = name.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = at < 0 ? -1 : name.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && name.length - last.length >= at && name.endsWith(last);
}

/** Says that a namespace may not have something, such as "Package etcd", and the way out. */
export function describeRefusedPackage(
  subject: string,
  namespace: string,
  { problem }: Allowance,
): string {
  const refusal = `${subject} is not allowed in namespace ${namespace} by the cluster's package policy`;
  return problem
    ? `${refusal}, which cannot be read: ${problem.replace(/\.$/, '')}. Ask an administrator to correct it.`
    : `${refusal}. Ask an administrator to allow it in spec.packagePolicy of OLMConfig cluster.`;
}
