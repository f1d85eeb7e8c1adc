import { Budget } from './budget.ts';
import { Candidates, type Need } from './candidates.ts';
import type { InstalledOperator, ResolveOptions } from './request.ts';

/** The installed operators with a requirement that only those named in `leaving` meet. */
export async function dependentsOf(
  leaving: readonly string[],
  installed: readonly InstalledOperator[],
  options: ResolveOptions = {},
): Promise<string[]> {
  const request = { catalogs: [], subscriptions: [], installed };
  const candidates = new Candidates(request, new Budget(options));
  const providers = new Set<unknown>(leaving.map((name) => candidates.installed.get(name)));
  const isLeftUnmet = ({ options }: Need) =>
    options.length > 0 && options.every((each) => providers.has(each));
  const dependents = [];
  for (const operator of candidates.installed.values()) {
    if (providers.has(operator)) continue;
    const needs = await candidates.demandsOf(operator);
    if (needs.some(isLeftUnmet)) dependents.push(operator.ref.name);
  }
  return dependents;
}
