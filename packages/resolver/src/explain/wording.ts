import type { Constraint } from '../conflict.ts';
import { apiKey } from '../properties.ts';

const MAX_QUOTED = 200;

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

function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text);
}

const SHOWN = 3;

/** `a, b and c`. */
export function listAll(items: readonly string[], conjunction: 'and' | 'or' = 'and'): string {
  if (items.length < 2) return items.join('');
  return `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** `a, b, c and 9 others`. */
export function listSome(
  items: readonly string[],
  conjunction: 'and' | 'or' = 'and',
  shown = SHOWN,
): string {
  if (items.length <= shown + 1) return listAll(items, conjunction);
  return listAll([...items.slice(0, shown), `${items.length - shown} others`], conjunction);
}
