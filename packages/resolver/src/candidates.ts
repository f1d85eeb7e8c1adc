import { byName, getOrCreate, InvalidRangeError, keyOf, type CatalogEntry } from '@olm-ts/api';
import type { Budget } from './budget.ts';
import { indexOf } from './catalogs/catalog-index.ts';
import {
  brokenChannel,
  rankCatalogs,
  unavailableCatalog,
  type VisibleCatalog,
} from './catalogs/visible-catalogs.ts';
import type { Constraint, Fact, OperatorRef } from './conflict.ts';
import { InvalidConstraintError } from './constraints/parse.ts';
import { requirementsOf, type Requirement } from './constraints/requirement.ts';
import type { Problem } from './outcome.ts';
import { apiClaim, packageClaim, traitsOf, type Claims } from './properties.ts';
import type { InstalledOperator, ResolveRequest } from './request.ts';

/** An installed operator or a catalog entry, as one resolution sees it. */
export interface Operator {
  readonly ref: OperatorRef;
  readonly content: InstalledOperator;
  readonly origin?: { readonly catalog: VisibleCatalog; readonly entry: CatalogEntry };
  claims: Claims;
  /** The installed operator that some Subscription would replace with this one. */
  replaces?: Operator;
  problem?: Problem;
}

/**
 * Takes the place, in the order of preference, of candidates that cannot be known. It needs
 * nothing, so it is picked whenever one of them might be; and then the group has no answer yet.
 */
export interface StandIn {
  readonly ref?: undefined;
  readonly claims: Claims;
  readonly problem: Problem;
}

export type Candidate = Operator | StandIn;

/** A Subscription, an unmanaged CSV or a requirement: something that needs one of its options. */
export interface Need {
  readonly options: readonly Candidate[];
  readonly constraint?: Constraint;
  toFact(candidates: OperatorRef[]): Fact;
}

export const isOperator = (candidate: Candidate): candidate is Operator => !!candidate.ref;

export function standIn(problem: Problem): StandIn {
  return { claims: new Map(), problem };
}

/** The candidates of one resolution and their needs, each made when it is first reached. */
export class Candidates {
  readonly namespace: string;
  readonly catalogs: readonly VisibleCatalog[];
  readonly installed: ReadonlyMap<string, Operator>;
  readonly #budget: Budget;
  readonly #entries = new Map<VisibleCatalog, Map<CatalogEntry, Operator>>();
  readonly #standIns = new Map<string, StandIn>();
  readonly #options = new Map<VisibleCatalog | undefined, Map<string, Candidate[]>>();
  readonly #needs = new Map<Operator, Need[]>();

  constructor({ namespace = 'default', catalogs, installed = [] }: ResolveRequest, budget: Budget) {
    this.namespace = namespace;
    this.catalogs = rankCatalogs(catalogs, namespace);
    this.#budget = budget;
    const present = installed.filter((operator) => operator !== undefined).sort(byName);
    this.installed = new Map(present.map((each) => [each.name, installedOperator(each)]));
  }

  fromCatalog(catalog: VisibleCatalog, entry: CatalogEntry): Operator {
    const known = getOrCreate(this.#entries, catalog, () => new Map<CatalogEntry, Operator>());
    const { name, version, channel } = entry;
    return getOrCreate(known, entry, () => ({
      ref: { name, version, package: entry.package, channel, catalog: catalog.id },
      content: entry,
      origin: { catalog, entry },
      claims: traitsOf(entry).claims,
    }));
  }

  readonly demandsOf = (candidate: Candidate): readonly Need[] | Promise<readonly Need[]> =>
    isOperator(candidate) ? (this.#needs.get(candidate) ?? this.#findNeeds(candidate)) : [];

  async #findNeeds(operator: Operator): Promise<Need[]> {
    const { ref, content, origin } = operator;
    const needs: Need[] = [];
    if (traitsOf(content).deprecated) {
      needs.push({ options: [], toFact: () => ({ kind: 'deprecated', operator: ref }) });
    }
    for (const requirement of await readRequirements(operator)) {
      const { constraint } = requirement;
      needs.push({
        options: await this.#optionsFor(requirement, origin?.catalog),
        constraint,
        toFact: (candidates) => ({ kind: 'requirement', operator: ref, constraint, candidates }),
      });
    }
    this.#needs.set(operator, needs);
    return needs;
  }

  /** Installed operators first, then the requiring entry's own catalog, then the others. */
  async #optionsFor(requirement: Requirement, own?: VisibleCatalog): Promise<Candidate[]> {
    const known = getOrCreate(this.#options, own, () => new Map<string, Candidate[]>());
    const cached = known.get(requirement.key);
    if (cached) return cached;

    this.#budget.spend(this.installed.size);
    const options: Candidate[] = [...this.installed.values()].filter(({ content }) =>
      requirement.matches(traitsOf(content), this.#budget),
    );
    for (const catalog of new Set(own ? [own, ...this.catalogs] : this.catalogs)) {
      if (catalog.unavailable !== undefined) {
        options.push(this.#unknownMatch(catalog, requirement.constraint));
        continue;
      }
      const matches = await indexOf(catalog.entries).matching(requirement, this.#budget);
      for (const { channel, entries } of matches) {
        this.#budget.spend(entries.length);
        if (channel.defect) options.push(standIn(brokenChannel(catalog, channel)));
        else for (const entry of entries) options.push(this.fromCatalog(catalog, entry));
      }
    }
    known.set(requirement.key, options);
    return options;
  }

  /** Whatever an unavailable catalog holds, a match would have the API or package asked for. */
  #unknownMatch(catalog: VisibleCatalog, constraint: Constraint): StandIn {
    const claims = new Map([
      ...(constraint.kind === 'api' ? [apiClaim(constraint.api)] : []),
      ...(constraint.kind === 'package' ? [packageClaim(constraint.package)] : []),
    ]);
    const key = [keyOf(catalog.id), ...claims.keys()].join(' ');
    return getOrCreate(this.#standIns, key, () => ({
      claims,
      problem: unavailableCatalog(catalog),
    }));
  }
}

function installedOperator(content: InstalledOperator): Operator {
  const { claims, package: packageName } = traitsOf(content);
  const ref = { name: content.name, version: content.version, package: packageName };
  const problem = content.problem ? invalidProperties(ref, content.problem) : undefined;
  return { ref, content, claims, problem };
}

/** Unreadable requirements become the operator's problem, which matters only if it is picked. */
async function readRequirements(operator: Operator): Promise<Requirement[]> {
  try {
    return await requirementsOf(operator.content.properties);
  } catch (error) {
    if (!(error instanceof InvalidConstraintError || error instanceof InvalidRangeError))
      throw error;
    operator.problem = invalidProperties(operator.ref, error.message.replace(/\.$/, ''));
    return [];
  }
}

function invalidProperties({ name, catalog }: OperatorRef, cause: string): Problem {
  const message = catalog
    ? `Bundle ${name} in catalog ${keyOf(catalog)} is invalid: ${cause}. Correct it, or choose another version.`
    : `ClusterServiceVersion ${name} is invalid: ${cause}. Correct or delete it.`;
  return { code: 'INVALID_PROPERTIES', catalog, message };
}
