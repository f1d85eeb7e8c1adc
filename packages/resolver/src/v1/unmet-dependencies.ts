import type { GroupVersionKind } from '@olm-ts/api';
import { Budget } from '../budget.ts';
import { requirementsOf } from '../constraints/requirement.ts';
import { describeConstraint } from '../explain/wording.ts';
import { traitsOf } from '../properties.ts';
import type { InstalledOperator } from '../request.ts';

/**
 * What a bundle requires and the cluster lacks, each in words that follow "requires". An API counts
 * whoever provides it. Any other requirement must be met by one of `installed`.
 * @throws InvalidConstraintError, InvalidRangeError
 */
export async function unmetDependencies(
  bundle: InstalledOperator,
  installed: readonly InstalledOperator[],
  serves: (api: GroupVersionKind) => boolean | Promise<boolean>,
): Promise<string[]> {
  const budget = new Budget({});
  const unmet: string[] = [];
  for (const { constraint, matches } of await requirementsOf(bundle.properties)) {
    const isMet =
      constraint.kind === 'api'
        ? matches(traitsOf(bundle), budget) || (await serves(constraint.api))
        : [bundle, ...installed].some((operator) => matches(traitsOf(operator), budget));
    if (!isMet) unmet.push(describeConstraint(constraint));
    await budget.pauseIfDue();
  }
  return unmet;
}
