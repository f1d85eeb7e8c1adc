import type { CelEnv, parse } from '@bufbuild/cel';

export type Expression = ReturnType<typeof parse>['expr'];

const TYPES = 'bool bytes double int list map null_type string type uint google'.split(' ');

/** The expressions directly inside one. */
export function childrenOf({ exprKind: { case: kind, value } }: Expression): Expression[] {
  const present = (...children: (Expression | undefined)[]) =>
    children.filter((child) => child !== undefined);
  switch (kind) {
    case 'selectExpr':
      return present(value.operand);
    case 'callExpr':
      return present(value.target, ...value.args);
    case 'listExpr':
      return value.elements;
    case 'structExpr':
      return value.entries.flatMap(({ keyKind, value }) =>
        present(keyKind.case === 'mapKey' ? keyKind.value : undefined, value),
      );
    case 'comprehensionExpr':
      return present(
        value.iterRange,
        value.accuInit,
        value.loopCondition,
        value.loopStep,
        value.result,
      );
    default:
      return [];
  }
}

/** Throws on a misspelt variable or function, which would otherwise just never match. */
export function checkNames(
  expression: Expression,
  environment: CelEnv,
  scope = ['properties'],
): void {
  const { case: kind, value } = expression.exprKind;
  if (kind === 'identExpr' && !scope.includes(value.name) && !TYPES.includes(value.name)) {
    throw new ReferenceError(`there is no variable "${value.name}"`);
  }
  const called = kind === 'callExpr' && /^[a-z]\w*$/i.test(value.function) && value.function;
  if (called && !environment.funcs.find(called)) {
    throw new ReferenceError(`there is no function "${called}"`);
  }
  const inner = kind === 'comprehensionExpr' ? [...scope, value.iterVar, value.accuVar] : scope;
  for (const child of childrenOf(expression)) checkNames(child, environment, inner);
}
