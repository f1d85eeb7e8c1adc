import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { checkRequirement, InvalidSelectorError, type Requirement } from './requirements.ts';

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
