import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { isDnsSubdomain } from '../names.ts';

export type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

/** A label selector that Kubernetes would refuse. */
export class InvalidSelectorError extends Error {
  override readonly name = 'InvalidSelectorError';
  readonly code = 'INVALID_SELECTOR';
}

const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const NAME_RULE = 'up to 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';

/** Whether Kubernetes accepts this as a label's key. */
export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(key.slice(0, slash)));
}

/** Whether Kubernetes accepts this as a label's value. */
export function isLabelValue(value: string): boolean {
  return value === '' || NAME.test(value);
}

export function unknownOperator({ key, operator }: Requirement): InvalidSelectorError {
  return new InvalidSelectorError(
    `${JSON.stringify(operator)} is not a valid label selector operator for ${JSON.stringify(key)}. ` +
      'Use In, NotIn, Exists or DoesNotExist.',
  );
}

/** Refuses what Kubernetes refuses, so that no key or value can change a selector's meaning. */
export function checkRequirement(requirement: Requirement): void {
  const { key, operator, values = [] } = requirement;
  if (!isLabelKey(key)) {
    throw new InvalidSelectorError(
      `${JSON.stringify(key)} is not a label key. Use ${NAME_RULE}, after an optional "domain/".`,
    );
  }
  const takesValues = operator === 'In' || operator === 'NotIn';
  if (!takesValues && operator !== 'Exists' && operator !== 'DoesNotExist') {
    throw unknownOperator(requirement);
  }
  if (takesValues !== values.length > 0) {
    throw new InvalidSelectorError(
      `Operator ${operator} on "${key}" needs ${takesValues ? 'at least one value' : 'no values'}.`,
    );
  }
  const illegal = values.find((value) => !isLabelValue(value));
  if (illegal !== undefined) {
    throw new InvalidSelectorError(
      `${JSON.stringify(illegal)} is not a value for label "${key}". Use ${NAME_RULE}.`,
    );
  }
}
