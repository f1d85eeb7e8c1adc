import * as z from 'zod';

/** A CEL rule, which only the API server checks. */
export interface Rule {
  readonly rule: string;
  readonly message: string;
}

/** Give it to `meta`. */
export const validations = (...rules: Rule[]) => ({ 'x-kubernetes-validations': rules });

export const immutable = (field: string): Rule => ({
  rule: 'self == oldSelf',
  message: `${field} is immutable`,
});

/** A string that fits each pattern. Unlike a CRD's `pattern`, a rule can say what is wrong. */
export function matching(max: number, patterns: [RegExp, string][], ...more: Rule[]) {
  const rules = patterns.map(([{ source }, message]) => ({
    rule: `self.matches(r'${source}')`,
    message,
  }));
  const checked = patterns.reduce(
    (schema, [pattern, message]) =>
      schema.refine((value) => value.length > max || pattern.test(value), message),
    z.string().max(max),
  );
  return checked.meta(validations(...more, ...rules));
}
