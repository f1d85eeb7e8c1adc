import type { Conflict, Constraint, Fact, NotFoundFact, OperatorRef } from '../conflict.ts';
import { apiKey } from '../properties.ts';
import { listAll } from './wording.ts';

/** A conflict as OLM words it. Tools match these strings, so they must not change. */
export function describeConflictAsOlm({ facts, namespace }: Conflict): string {
  const idOf = ({ catalog, channel, name }: OperatorRef) =>
    catalog
      ? `${catalog.name}/${catalog.namespace}/${channel}/${name}`
      : `@existing/${namespace}//${name}`;
  return `constraints not satisfiable: ${facts.flatMap((fact) => statements(fact, idOf)).join(', ')}`;
}

function statements(fact: Fact, idOf: (operator: OperatorRef) => string): string[] {
  const sorted = (operators: readonly OperatorRef[]) => listAll(operators.map(idOf).sort());
  switch (fact.kind) {
    case 'subscription': {
      const ids = listAll(fact.candidates.map(idOf), 'or');
      const some = fact.candidates.length > 1 ? 'at least one of ' : '';
      const subject = `subscription ${fact.subscription}`;
      return [`${subject} exists`, `${subject} requires ${some}${ids}`];
    }
    case 'not-found':
      return [
        `no operators found ${whereNotFound(fact)} referenced by subscription ${fact.subscription}`,
        `subscription ${fact.subscription} exists`,
      ];
    case 'unmanaged':
      return [
        `clusterserviceversion ${fact.operator.name} exists and is not referenced by a subscription`,
      ];
    case 'requirement': {
      const { operator, constraint } = fact;
      const note = constraint.kind !== 'cel' && constraint.failureMessage;
      const text = `bundle ${operator.name} requires an operator ${predicate(constraint)}`;
      return [note ? `${text} and message: ${JSON.stringify(note)}` : text];
    }
    case 'deprecated':
      return [`bundle ${idOf(fact.operator)} is deprecated`];
    case 'one-per-api':
      return [
        `${sorted(fact.operators)} provide ${apiKey(fact.api)}`,
        `there can be only one provider of ${apiKey(fact.api)}`,
      ];
    case 'one-per-package':
      return [
        `${sorted(fact.operators)} originate from package ${fact.package}`,
        `there can be only one operator from package ${fact.package}`,
      ];
    case 'replacement':
      return fact.operators
        .filter(({ catalog }) => catalog)
        .map((successor) => `${idOf(successor)} conflicts with ${idOf(fact.replaced)}`);
  }
}

function whereNotFound({ missing, wanted, catalog, channel, package: name }: NotFoundFact): string {
  const inChannel = `in channel ${channel} of package ${name} in the catalog`;
  return {
    catalog: `from catalog ${catalog.name} in namespace ${catalog.namespace}`,
    package: `in package ${name} in the catalog`,
    channel: inChannel,
    startingCSV: `with name ${wanted} ${inChannel}`,
    version: `with version ${wanted} ${inChannel}`,
  }[missing];
}

function predicate(constraint: Constraint): string {
  switch (constraint.kind) {
    case 'api': {
      const { group, version, kind } = constraint.api;
      return `providing an API with group: ${group}, version: ${version}, kind: ${kind}`;
    }
    case 'package':
      return `with package: ${constraint.package} and with version in range: ${constraint.versionRange}`;
    case 'label':
      return `with label: ${constraint.label}`;
    case 'cel': {
      const { rule, failureMessage = '' } = constraint;
      return `with constraint: ${JSON.stringify(rule)} and message: ${JSON.stringify(failureMessage)}`;
    }
    default: {
      const separator = { all: ' and ', any: ' or ', not: ' and not ' }[constraint.kind];
      return constraint.constraints.map(predicate).join(separator);
    }
  }
}
