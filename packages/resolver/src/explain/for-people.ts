import { groupBy, keyOf } from '@olm-ts/api';
import type { Conflict, Constraint, Fact, NotFoundFact, OperatorRef } from '../conflict.ts';
import { apiKey } from '../properties.ts';
import { describeConstraint, listAll, listSome } from './wording.ts';

const MAX_SENTENCES_OF_A_KIND = 4;

/** A conflict as one short paragraph: what blocks, then a way out. */
export function describeConflict({ facts }: Pick<Conflict, 'facts'>): string {
  const sentences = [...groupBy(facts, ({ kind }) => kind).values()].flatMap((ofOneKind) => {
    const all = [...groupBy(ofOneKind, sameStory).values()].map(sentence);
    if (all.length <= MAX_SENTENCES_OF_A_KIND + 1) return all;
    // The last is kept, because a chain of requirements ends in its cause.
    const omitted = all.length - MAX_SENTENCES_OF_A_KIND;
    return all.toSpliced(MAX_SENTENCES_OF_A_KIND - 1, omitted, `(${omitted} more like these.)`);
  });
  const ways = waysOut(facts).join(', or ');
  return [...sentences, ...(ways ? [`To resolve this, ${ways}.`] : [])].join(' ');
}

/** Many versions of an operator usually fail for one reason, which is then told once. */
function sameStory(fact: Fact): unknown {
  if (fact.kind !== 'requirement') return fact.kind === 'deprecated' ? fact.kind : fact;
  const anyRange = { ...fact.constraint, versionRange: undefined };
  return JSON.stringify([anyRange, fact.candidates.length > 0]);
}

function sentence(story: readonly Fact[]): string {
  const [fact] = story;
  const subjects = story.flatMap((each) => ('operator' in each ? each.operator : []));
  const several = new Set(subjects.map(({ name }) => name)).size > 1;
  switch (fact?.kind) {
    case undefined:
      return '';
    case 'subscription': {
      const [channel, ...others] = new Set(fact.candidates.flatMap((each) => each.channel ?? []));
      const following = channel && others.length === 0 ? ` (channel ${channel})` : '';
      return `Subscription ${fact.subscription}${following} needs ${names(fact.candidates, 'or')}.`;
    }
    case 'not-found':
      return notFound(fact);
    case 'unmanaged':
      return `${fact.operator.name} is installed, and no Subscription manages it.`;
    case 'requirement': {
      const requirements = ofKind(story, 'requirement');
      const candidates = requirements.flatMap((each) => each.candidates);
      const offer =
        candidates.length > 0 ? `offered by ${names(candidates)}` : 'which no catalog offers';
      const wanted = describeConstraint(withAllRanges(fact.constraint, requirements));
      return `${names(subjects)} ${several ? 'require' : 'requires'} ${wanted}, ${offer}.`;
    }
    case 'deprecated':
      return `${names(subjects)} ${several ? 'are' : 'is'} marked olm.deprecated, and never selected.`;
    case 'one-per-api':
      return `Only one operator may provide ${apiKey(fact.api)}, but ${rivals(fact.operators)} do.`;
    case 'one-per-package':
      return `Only one bundle of package ${fact.package} may be installed, from one channel and catalog.`;
    case 'replacement':
      return `${fact.replaced.name} cannot stay beside the bundle that replaces it.`;
  }
}

function withAllRanges(first: Constraint, facts: readonly FactOf<'requirement'>[]): Constraint {
  if (first.kind !== 'package') return first;
  const ranges = facts.flatMap(({ constraint }) =>
    constraint.kind === 'package' ? constraint.versionRange : [],
  );
  return { ...first, versionRange: listSome([...new Set(ranges)], 'or') };
}

function notFound(fact: NotFoundFact): string {
  const { subscription, missing, wanted, catalog, channel, package: name } = fact;
  const scope = channel ? `channel ${channel} of package ${name}` : `package ${name}`;
  const cause = {
    catalog: `catalog ${keyOf(catalog)}, which is absent, empty or not visible from this namespace`,
    package: `package ${name}, which is not in catalog ${keyOf(catalog)}`,
    channel: `channel ${channel}, which package ${name} does not have`,
    startingCSV: `startingCSV ${wanted}, which is not in ${scope}`,
    version: `version "${wanted}", which no candidate in ${scope} has`,
  }[missing];
  return `Subscription ${subscription} asks for ${cause}.`;
}

function label({ name, catalog }: OperatorRef): string {
  return catalog ? name : `${name} (installed)`;
}

function names(operators: readonly OperatorRef[], conjunction: 'and' | 'or' = 'and'): string {
  const installed = new Set(operators.flatMap(({ name, catalog }) => (catalog ? [] : name)));
  const distinct = operators.filter(({ name, catalog }) => !catalog || !installed.has(name));
  return listSome([...new Set(distinct.map(label))], conjunction);
}

/** Names each package's side of a collision, so that a long list of versions hides none. */
function rivals(operators: readonly OperatorRef[]): string {
  const sides = groupBy(operators, (each) => (each.catalog ? each.package : each));
  return listAll(
    [...sides.values()].map((side) =>
      new Set(side.map(label)).size > 1
        ? `the bundles of package ${side[0]?.package}`
        : names(side),
    ),
  );
}

const MAX_ALTERNATIVES = 8;

const FIELDS: Record<string, string> = { catalog: 'source', package: 'package name' };

type FactOf<Kind> = Extract<Fact, { kind: Kind }>;

function ofKind<Kind extends Fact['kind']>(facts: readonly Fact[], kind: Kind) {
  return facts.filter((fact): fact is FactOf<Kind> => fact.kind === kind);
}

/** Changes that would each take one fact out of a conflict. */
function waysOut(facts: readonly Fact[]): string[] {
  const subscriptions = ofKind(facts, 'subscription').map(({ subscription }) => subscription);
  const unmanaged = ofKind(facts, 'unmanaged').map(({ operator }) => operator.name);
  const unmet = ofKind(facts, 'requirement').find(({ candidates }) => candidates.length === 0);

  const ways = ofKind(facts, 'not-found').map(({ missing, available }) => {
    const choices = listSome(available, 'or', MAX_ALTERNATIVES);
    const field = FIELDS[missing] ?? missing;
    return choices ? `set its ${field} to ${choices}` : `correct its ${field}`;
  });
  if (unmet) {
    const { failureMessage, ...constraint } = unmet.constraint;
    ways.push(`add a catalog that offers ${describeConstraint(constraint)}`);
  }
  if (unmanaged.length > 0) ways.push(`delete ClusterServiceVersion ${listSome(unmanaged, 'or')}`);
  if (subscriptions.length > 0) {
    ways.push(`give Subscription ${listSome(subscriptions, 'or')} another channel or version`);
  }
  if (subscriptions.length > 1) ways.push('remove one of them');
  return ways;
}
