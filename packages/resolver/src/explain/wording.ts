import type { Constraint } from '../conflict.ts';
import { apiKey } from '../properties.ts';

/** What a constraint asks for, to follow "requires", with its author's own message. */
export function describeConstraint(constraint: Constraint): string {
  const { failureMessage } = constraint;
  return failureMessage ? `${subject(constraint)} (${quote(failureMessage)})` : subject(constraint);
}

function subject(constraint: Constraint): string {
  switch (constraint.kind) {
    case 'api':
      return `the API ${apiKey(constraint.api)}`;
    case 'package':
      return `package ${constraint.package} ${constraint.versionRange}`;
    case 'label':
      return `an operator labelled ${constraint.label}`;
    case 'cel':
      return `an operator for which ${quote(constraint.rule)} is true`;
    default: {
      const children = constraint.constraints.map(describeConstraint);
      const quantity = { all: 'all', any: 'one', not: 'none' }[constraint.kind];
      return `${quantity} of [${listSome(children, constraint.kind === 'all' ? 'and' : 'or')}]`;
    }
  }
}

export function quote(text: string, longest = 200): string {
  return JSON.stringify(text.length > longest ? `${text.slice(0, longest)}…` : text);
}

/** `a, b and c`. */
export function listAll(items: readonly string[], conjunction: 'and' | 'or' = 'and'): string {
  if (items.length < 2) return items.join('');
  return `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** `a, b, c and 9 others`. */
export function listSome(
  items: readonly string[],
  conjunction: 'and' | 'or' = 'and',
  shown = 3,
): string {
  if (items.length <= shown + 1) return listAll(items, conjunction);
  return listAll([...items.slice(0, shown), `${items.length - shown} others`], conjunction);
}
