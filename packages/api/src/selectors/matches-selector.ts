import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { unknownOperator, type Requirement } from './requirements.ts';

type Labels = Readonly<Record<string, string>>;

/** Whether `labels` satisfy `selector`. An empty selector matches everything. */
export function matchesSelector(selector: LabelSelector, labels: Labels | undefined): boolean {
  const valueOf = (key: string) => (labels && Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => valueOf(key) === value) &&
    (selector.matchExpressions ?? []).every((rule) => satisfies(rule, valueOf(rule.key)))
  );
}

function satisfies(requirement: Requirement, value: string | undefined): boolean {
  const listed = value !== undefined && (requirement.values?.includes(value) ?? false);
  switch (requirement.operator) {
    case 'In':
      return listed;
    case 'NotIn':
      return !listed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default:
      throw unknownOperator(requirement);
  }
}
