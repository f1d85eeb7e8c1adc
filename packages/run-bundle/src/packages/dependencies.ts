import { ANNOTATIONS, type ClusterServiceVersion, type Subscription } from '@olm-ts/api';
import { dependentsOf } from '@olm-ts/resolver';
import { asInstalled, csvsOfPackage, type Snapshot } from '../cluster/snapshot.ts';

/** One package in one namespace. */
export interface Member {
  readonly package: string;
  readonly subscriptions: readonly Subscription[];
  readonly csvs: readonly ClusterServiceVersion[];
}

export function memberOf(snapshot: Snapshot, name: string): Member {
  const subscriptions = snapshot.subscriptions.filter(({ spec }) => spec.name === name);
  return { package: name, subscriptions, csvs: csvsOfPackage(snapshot, name) };
}

/** The names of those `among` that would lack something without `member`. */
export function needing({ csvs }: Member, among: readonly ClusterServiceVersion[]) {
  const names = csvs.map(({ metadata }) => metadata.name);
  return dependentsOf(names, asInstalled([...new Set([...csvs, ...among])]));
}

/** What OLM installed for `root`, directly or not. A package that someone subscribed to is none. */
export async function dependenciesOf(snapshot: Snapshot, root: Member): Promise<Member[]> {
  const generated = [...new Set(snapshot.subscriptions.map(({ spec }) => spec.name))]
    .filter((name) => name !== root.package)
    .map((name) => memberOf(snapshot, name))
    .filter(({ subscriptions }) =>
      subscriptions.every(({ metadata }) => metadata.annotations?.[ANNOTATIONS.generatedBy]),
    );
  // A Set's loop also visits what is added on the way.
  const reached = new Set([root]);
  for (const { csvs } of reached)
    for (const each of generated)
      if (!reached.has(each) && (await needing(each, csvs)).length > 0) reached.add(each);
  return [...reached].slice(1);
}

/** Why each dependency must stay: it is `inUse`, or something that stays requires it. */
export async function stayingDependencies(
  snapshot: Snapshot,
  root: Member,
  dependencies: readonly Member[],
  inUse: ReadonlyMap<Member, string>,
): Promise<Map<Member, string>> {
  const staying = new Map(inUse);
  for (let count = -1; count !== staying.size;) {
    count = staying.size;
    const leaving = [root, ...dependencies.filter((each) => !staying.has(each))];
    const rest = snapshot.csvs.filter((csv) => !leaving.some(({ csvs }) => csvs.includes(csv)));
    for (const each of leaving.slice(1)) {
      const dependents = await needing(each, rest);
      if (dependents.length > 0) staying.set(each, `${dependents.join(', ')} requires it`);
    }
  }
  return staying;
}

/** Each wave is needed by none that comes later, or OLM would install it again. A cycle goes as one. */
export async function inRemovalOrder(members: readonly Member[]): Promise<Member[][]> {
  if (members.length === 0) return [];
  const csvs = members.flatMap((each) => each.csvs);
  const dependents = await Promise.all(members.map((each) => needing(each, csvs)));
  const free = members.filter((_, index) => dependents[index]?.length === 0);
  if (free.length === 0) return [[...members]];
  return [free, ...(await inRemovalOrder(members.filter((each) => !free.includes(each))))];
}
