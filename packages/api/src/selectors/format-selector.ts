import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { checkRequirement, type Requirement } from './requirements.ts';

/** Writes a selector in `kubectl -l` syntax. Throws `InvalidSelectorError` on an illegal one. */
export function formatSelector(selector: LabelSelector): string {
  const equalities = Object.entries(selector.matchLabels ?? {}).map(([key, value]) => {
    checkRequirement({ key, operator: 'In', values: [value] });
    return `${key}=${value}`;
  });
  return [...equalities, ...(selector.matchExpressions ?? []).map(formatRequirement)].join(',');
}

function formatRequirement(requirement: Requirement): string {
  checkRequirement(requirement);
  const { key, operator, values = [] } = requirement;
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}
