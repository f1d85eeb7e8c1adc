import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { isDnsSubdomain } from '../names.ts';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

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

function unknownOperator({ key, operator }: Requirement): InvalidSelectorError {
  return new InvalidSelectorError(
    `${JSON.stringify(operator)} is not a valid label selector operator for ${JSON.stringify(key)}. ` +
      'Use In, NotIn, Exists or DoesNotExist.',
  );
}

/** Refuses what Kubernetes refuses, so that no key or value can change a selector's meaning. */
function checkRequirement(requirement: Requirement): void {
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

const TERM = /(?:[^,(]|\([^)]*\)?)*/y;
const PRESENCE = /^(!?)\s*([^\s!=()]+)$/;
const EQUALITY = /^([^\s!=()]+)\s*(==?|!=)\s*(\S*)$/;
const MEMBERSHIP = /^([^\s!=()]+)\s+(in|notin)\s*\(([^()]*)\)$/;

/** Reads `kubectl -l` syntax, such as `a=b,c notin (d,e),!f`. Throws `InvalidSelectorError`. */
export function parseSelector(text: string): LabelSelector {
  if (text.trim() === '') return {};
  const matchExpressions: Requirement[] = [];
  for (let start = 0; start <= text.length; start = TERM.lastIndex + 1) {
    TERM.lastIndex = start;
    const requirement = parseTerm(TERM.exec(text)?.[0].trim() ?? '');
    checkRequirement(requirement);
    matchExpressions.push(requirement);
  }
  return { matchExpressions };
}

function parseTerm(term: string): Requirement {
  const [, negated, present] = PRESENCE.exec(term) ?? [];
  if (present) return { key: present, operator: negated ? 'DoesNotExist' : 'Exists' };

  const [, key, operator, values = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) {
    throw new InvalidSelectorError(
      `Cannot read ${JSON.stringify(term)} in a label selector. ` +
        'Write key, !key, key=value, key!=value, key in (a,b) or key notin (a,b).',
    );
  }
  return {
    key,
    operator: operator === '!=' || operator === 'notin' ? 'NotIn' : 'In',
    values: values.split(',').map((value) => value.trim()),
  };
}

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
